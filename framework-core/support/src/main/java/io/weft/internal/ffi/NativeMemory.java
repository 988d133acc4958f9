package io.weft.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Native memory by address, as libraries hand it out. Nothing checks an address, so its user must
 * know that it is alive. An instance hands out zeroed memory, and frees it all when it is closed.
 */
public final class NativeMemory implements AutoCloseable {
  @SuppressWarnings("restricted")
  static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private final List<Long> blocks = new ArrayList<>();

  public long allocate(NativeStruct struct) {
    return allocate(struct.bytes());
  }

  public long allocate(int bytes) {
    long address = Libc.CALLOC.call(1, Math.max(1, bytes));
    if (address == 0) {
      throw new IllegalStateException("out of native memory");
    }
    blocks.add(address);
    return address;
  }

  /** Returns room for a pointer or a size that a function gives back. */
  public long word() {
    return allocate(Long.BYTES);
  }

  /** Returns a copy, with a zero byte after it. */
  public long copy(byte[] bytes) {
    long address = allocate(bytes.length + 1);
    write(address, bytes);
    return address;
  }

  public long string(String text) {
    return copy(text.getBytes(UTF_8));
  }

  @Override
  public void close() {
    blocks.forEach(Libc.FREE::call);
    blocks.clear();
  }

  public static long readWord(long address) {
    return ALL.get(JAVA_LONG_UNALIGNED, address);
  }

  public static void writeWord(long address, long value) {
    ALL.set(JAVA_LONG_UNALIGNED, address, value);
  }

  public static byte[] read(long address, long length) {
    return ALL.asSlice(address, length).toArray(JAVA_BYTE);
  }

  public static void write(long address, byte[] bytes) {
    MemorySegment.copy(bytes, 0, ALL, JAVA_BYTE, address, bytes.length);
  }

  /** Returns the C string there, which is empty for a null pointer. */
  public static String readString(long address) {
    return address == 0 ? "" : ALL.getString(address);
  }

  public static ByteBuffer view(long address, int length) {
    return ALL.asSlice(address, length).asByteBuffer();
  }
}
