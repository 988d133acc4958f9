package mpjbuf;

/** The memory of a {@link Buffer}. */
public final class RawBuffer {
  final byte[] bytes;

  RawBuffer(int capacity) {
    bytes = new byte[capacity];
  }

  /** Returns its size in bytes. */
  public int capacity() {
    return bytes.length;
  }
}
