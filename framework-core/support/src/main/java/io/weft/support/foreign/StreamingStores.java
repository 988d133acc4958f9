package io.weft.support.foreign;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.ffi.PageAllocator;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Copies with non-temporal stores, which go to memory without first fetching each cache line. Java
 * has no such store, and libc uses it only for megabytes, so these are the few instructions.
 */
final class StreamingStores {
  /** The unit of a copy, and the alignment of its destination. */
  static final int LINE_BYTES = 64;

  /** {@code void copy(to, from, bytes)} in SSE2, which every x86-64 has. A test assembles it. */
  static final String LISTING =
      """
      f30f6f06    1: movdqu (%rsi), %xmm0
      f30f6f4e10  movdqu 16(%rsi), %xmm1
      f30f6f5620  movdqu 32(%rsi), %xmm2
      f30f6f5e30  movdqu 48(%rsi), %xmm3
      660fe707    movntdq %xmm0, (%rdi)
      660fe74f10  movntdq %xmm1, 16(%rdi)
      660fe75720  movntdq %xmm2, 32(%rdi)
      660fe75f30  movntdq %xmm3, 48(%rdi)
      4883c640    add $64, %rsi
      4883c740    add $64, %rdi
      4883ea40    sub $64, %rdx
      77cc        ja 1b
      0faef8      sfence
      c3          ret
      """;

  private static final int PAGE_BYTES = 4096;
  private static final @Nullable MethodHandle COPY = link();

  private StreamingStores() {}

  static byte[] code() {
    return HexFormat.of().parseHex(LISTING.replaceAll(" .*\n", ""));
  }

  @SuppressWarnings("restricted")
  private static @Nullable MethodHandle link() {
    // Without the permission, the JDK would print a warning that the user did not ask for.
    if (!"amd64".equals(System.getProperty("os.arch"))
        || !"Linux".equals(System.getProperty("os.name"))
        || !StreamingStores.class.getModule().isNativeAccessEnabled()) {
      return null;
    }
    try {
      PageAllocator page = PageAllocator.map(PAGE_BYTES);
      NativeMemory.write(page.address(), code());
      page.makeExecutable();
      return Linker.nativeLinker()
          .downcallHandle(
              MemorySegment.ofAddress(page.address()),
              FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG),
              Linker.Option.critical(true));
    } catch (IOException forbiddenHere) {
      return null;
    }
  }

  /** Copies the whole lines at the start of a range, if it can, and returns their bytes. */
  static int copy(ByteBuffer to, int at, ByteBuffer from, int length) {
    int bytes = length & -LINE_BYTES;
    if (COPY == null || bytes == 0 || to.alignmentOffset(at, LINE_BYTES) != 0) {
      return 0;
    }
    MemorySegment target = MemorySegment.ofBuffer(to.slice(at, bytes));
    MemorySegment source = MemorySegment.ofBuffer(from).asSlice(0, bytes);
    try {
      COPY.invokeExact(target, source, (long) bytes);
      return bytes;
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException("a native call failed", e);
    }
  }
}
