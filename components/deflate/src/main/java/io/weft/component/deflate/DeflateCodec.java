package io.weft.component.deflate;

import io.weft.internal.buffer.ObjectPool;
import io.weft.support.compress.Codec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Each block is one raw DEFLATE stream (RFC 1951), with no header and no checksum. */
record DeflateCodec(int level, ObjectPool<Deflater> deflaters, ObjectPool<Inflater> inflaters)
    implements Codec {

  @Override
  public String name() {
    return "deflate";
  }

  /** A block that needs more is cut off, and is not sent, since it has not shrunk. */
  @Override
  public int maxPackedBytes(int plainBytes) {
    return plainBytes;
  }

  @Override
  public int compress(ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex) {
    ByteBuffer room = dst.slice(dstIndex, maxPackedBytes(plainBytes));
    Deflater deflater = deflaters.take();
    try {
      deflater.setLevel(level);
      deflater.setInput(src.slice(srcIndex, plainBytes));
      deflater.finish();
      // A change of level takes a call of its own.
      while (!deflater.finished() && room.hasRemaining()) {
        deflater.deflate(room);
      }
      return room.position();
    } finally {
      deflater.reset();
      deflaters.give(deflater);
    }
  }

  @Override
  public void decompress(
      ByteBuffer src, int srcIndex, int packedBytes, ByteBuffer dst, int dstIndex, int plainBytes)
      throws IOException {
    Inflater inflater = inflaters.take();
    try {
      inflater.setInput(src.slice(srcIndex, packedBytes));
      int count = inflater.inflate(dst.slice(dstIndex, plainBytes));
      if (!inflater.finished() || inflater.getRemaining() > 0) {
        throw corrupt("a block of " + plainBytes + " bytes does not end where it should");
      }
      checkLength(plainBytes, count);
    } catch (DataFormatException e) {
      throw corrupt("a block is malformed: " + e.getMessage());
    } finally {
      inflater.reset();
      inflaters.give(inflater);
    }
  }
}
