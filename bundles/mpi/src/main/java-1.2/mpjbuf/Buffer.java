package mpjbuf;

/** Packed data, which any call takes as a buffer of {@code MPI.PACKED}. */
public final class Buffer {
  private final RawBuffer memory;

  /** Makes one with room for that many bytes. */
  public Buffer(int capacity) {
    memory = new RawBuffer(capacity);
  }

  /** Makes one that has all of the memory: Weft keeps no header in it, so it needs no bounds. */
  public Buffer(RawBuffer memory, int offset, int capacity) {
    this.memory = memory;
  }

  public RawBuffer getStaticBuffer() {
    return memory;
  }

  /** Returns the bytes themselves. Only Weft has this call. */
  public byte[] array() {
    return memory.bytes;
  }

  /** Does nothing, since each call names its position. */
  public void clear() {}

  /** Does nothing, since the memory is on the heap. */
  public void free() {}
}
