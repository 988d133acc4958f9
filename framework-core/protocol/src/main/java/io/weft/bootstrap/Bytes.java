package io.weft.bootstrap;

import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** An array that is compared by its content. It is not copied, so nobody may change it. */
@SuppressWarnings("ArrayRecordComponent") // Comparing it is the purpose of this record.
public record Bytes(byte[] array) {
  /** No bytes. */
  public static final Bytes EMPTY = new Bytes(new byte[0]);

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes that && Arrays.equals(array, that.array);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(array);
  }

  @Override
  public String toString() {
    return HexFormat.of().formatHex(array);
  }
}
