package mpjbuf;

/** Gives out memory for a {@link Buffer}. */
public final class BufferFactory {
  private BufferFactory() {}

  /** Returns that many bytes. */
  public static RawBuffer create(int size) {
    return new RawBuffer(size);
  }

  /** Does nothing, since the memory is on the heap. */
  public static void destroy(RawBuffer buffer) {}
}
