package io.weft.support.compress;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * Compresses blocks that do not depend on each other. A link's reader and writer may call it at
 * once. Buffers may be heap or direct, and a source read-only. No call moves a position.
 */
public interface Codec {
  /** No block holds more. LZ4 looks back 64 KiB, and longer ones would fall out of the cache. */
  int MAX_BLOCK_BYTES = 64 * 1024;

  /** Returns the component's name, for messages. */
  String name();

  /**
   * Returns the length of the longest raw run, a power of two. Each costs both ends a system call
   * more, and the writer must be able to hold a whole one, in case the link below has no room.
   */
  default int maxRunBytes() {
    return 1 << 20;
  }

  /** Returns the room that {@link #compress} needs for that many bytes. */
  int maxPackedBytes(int plainBytes);

  /** Compresses {@code plainBytes} bytes of {@code src}, and returns how many that made. */
  int compress(ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex);

  /**
   * Restores a block from a peer, and touches no more than {@code plainBytes} bytes of {@code dst}.
   *
   * @throws IOException if the block is malformed or does not give exactly that many bytes
   */
  void decompress(
      ByteBuffer src, int srcIndex, int packedBytes, ByteBuffer dst, int dstIndex, int plainBytes)
      throws IOException;

  /** Makes the failure for a stream that breaks the format. */
  default ProtocolException corrupt(String how) {
    return new ProtocolException("the " + name() + " stream is corrupt: " + how);
  }

  /** Fails unless a block has given as many bytes as its header says. */
  default void checkLength(int plainBytes, int count) throws ProtocolException {
    if (count != plainBytes) {
      throw corrupt("a block of " + plainBytes + " bytes holds " + count);
    }
  }
}
