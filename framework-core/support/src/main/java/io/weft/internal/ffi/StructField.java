package io.weft.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.weft.support.foreign.Function;

/**
 * A member of a {@link NativeStruct}. One of 1 or 2 bytes is read as unsigned, and one of 4 as
 * signed.
 */
public record StructField(NativeStruct struct, String member, int offset, int bytes) {
  /** Returns its address in the struct at {@code base}. */
  public long in(long base) {
    return base + offset;
  }

  public long get(long base) {
    return switch (bytes) {
      case 1 -> Byte.toUnsignedLong(NativeMemory.ALL.get(JAVA_BYTE, in(base)));
      case 2 -> Short.toUnsignedLong(NativeMemory.ALL.get(JAVA_SHORT_UNALIGNED, in(base)));
      case 4 -> NativeMemory.ALL.get(JAVA_INT_UNALIGNED, in(base));
      case 8 -> NativeMemory.ALL.get(JAVA_LONG_UNALIGNED, in(base));
      default -> throw new IllegalStateException(member + " is no number");
    };
  }

  public void set(long base, long value) {
    switch (bytes) {
      case 1 -> NativeMemory.ALL.set(JAVA_BYTE, in(base), (byte) value);
      case 2 -> NativeMemory.ALL.set(JAVA_SHORT_UNALIGNED, in(base), (short) value);
      case 4 -> NativeMemory.ALL.set(JAVA_INT_UNALIGNED, in(base), (int) value);
      case 8 -> NativeMemory.ALL.set(JAVA_LONG_UNALIGNED, in(base), value);
      default -> throw new IllegalStateException(member + " is no number");
    }
  }

  /** Returns the function that this member points to. */
  public Function function(long base) {
    return Function.at(get(base));
  }
}
