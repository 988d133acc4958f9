package io.weft.support.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Writes one message: a type byte, then fields. A field is a tag byte, a two-byte big-endian length
 * and that many bytes. A tag may repeat, which makes a list.
 */
public final class FieldWriter {
  private static final int MAX_FIELD_BYTES = 0xffff;

  private byte[] bytes = new byte[128];
  private int size;

  /** Starts a message whose type is from 0 to 255. */
  public FieldWriter(int type) {
    bytes[size++] = (byte) type;
  }

  /** Adds a field of at most 65,535 bytes, whose tag is from 0 to 255. */
  public FieldWriter bytes(int tag, byte[] value) {
    if (value.length > MAX_FIELD_BYTES) {
      throw new IllegalArgumentException(
          "field " + tag + " has " + value.length + " bytes; the limit is " + MAX_FIELD_BYTES);
    }
    if (size + 3 + value.length > bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * size + 3 + value.length);
    }
    bytes[size++] = (byte) tag;
    bytes[size++] = (byte) (value.length >> 8);
    bytes[size++] = (byte) value.length;
    System.arraycopy(value, 0, bytes, size, value.length);
    size += value.length;
    return this;
  }

  /** Adds a field for each value, which {@link Fields#all} reads. */
  public FieldWriter all(int tag, List<byte[]> values) {
    values.forEach(value -> bytes(tag, value));
    return this;
  }

  /** Adds text, as UTF-8. */
  public FieldWriter text(int tag, String value) {
    return bytes(tag, value.getBytes(UTF_8));
  }

  /** Adds a number, as eight big-endian bytes. */
  public FieldWriter number(int tag, long value) {
    return bytes(tag, ByteBuffer.allocate(Long.BYTES).putLong(value).array());
  }

  /** Adds an empty field if {@code set}, which {@link Fields#has} finds. */
  public FieldWriter flag(int tag, boolean set) {
    return set ? bytes(tag, new byte[0]) : this;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(bytes, size);
  }
}
