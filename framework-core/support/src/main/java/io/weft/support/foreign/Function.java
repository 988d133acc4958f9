package io.weft.support.foreign;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;

/**
 * A C function whose parameters and result are integers or pointers. On 64-bit Linux each of those
 * takes one register or stack word, and a function ignores those that it does not declare, so two
 * method handles serve for all. Cast the result of one that returns less than a {@code long}.
 */
public record Function(MemorySegment entry) {
  /** What a function returned, and the {@code errno} that it left. */
  public record Outcome(long value, int errno) {}

  private static final int MOST_ARGUMENTS = 9;
  private static final MethodHandle QUICK = handle(8);
  private static final MethodHandle WITH_ERRNO =
      handle(MOST_ARGUMENTS, Linker.Option.captureCallState("errno"));

  /** Returns the function that a pointer in a table of operations names. */
  public static Function at(long address) {
    if (address == 0) {
      throw new IllegalStateException("a library left out a function that it must provide");
    }
    return new Function(MemorySegment.ofAddress(address));
  }

  public long call(long a) {
    return call(a, 0, 0, 0, 0, 0, 0, 0);
  }

  public long call(long a, long b) {
    return call(a, b, 0, 0, 0, 0, 0, 0);
  }

  public long call(long a, long b, long c) {
    return call(a, b, c, 0, 0, 0, 0, 0);
  }

  /** Calls with no allocation. */
  @SuppressWarnings("TooManyParameters")
  public long call(long a, long b, long c, long d, long e, long f, long g, long h) {
    try {
      return (long) QUICK.invokeExact(entry, a, b, c, d, e, f, g, h);
    } catch (Throwable failure) {
      throw new IllegalStateException("a native call failed", failure);
    }
  }

  /** Calls with up to nine arguments, where speed does not matter. */
  public Outcome attempt(long... arguments) {
    try (Arena arena = Arena.ofConfined()) {
      return attempt(arena.allocate(Linker.Option.captureStateLayout()), arguments);
    }
  }

  /** The same, with this thread's own memory of {@link Linker.Option#captureStateLayout}. */
  public Outcome attempt(MemorySegment errno, long... arguments) {
    long[] a = Arrays.copyOf(arguments, MOST_ARGUMENTS);
    try {
      long value =
          (long)
              WITH_ERRNO.invokeExact(
                  entry, errno, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
      return new Outcome(value, errno.get(JAVA_INT, 0));
    } catch (Throwable failure) {
      throw new IllegalStateException("a native call failed", failure);
    }
  }

  @SuppressWarnings("restricted")
  private static MethodHandle handle(int arguments, Linker.Option... options) {
    MemoryLayout[] words = Collections.nCopies(arguments, JAVA_LONG).toArray(MemoryLayout[]::new);
    return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, words), options);
  }
}
