package io.weft.component.lz4;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Compresses blocks that do not depend on each other. A link's reader and writer may call it at
 * once. Buffers may be heap or direct, and a source read-only. No call moves a position.
 */
interface Codec {
  /** Returns the component's name, for messages. */
  String name();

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
}
