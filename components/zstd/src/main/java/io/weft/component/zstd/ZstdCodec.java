package io.weft.component.zstd;

import com.github.luben.zstd.ZstdException;
import io.weft.internal.buffer.ObjectPool;
import io.weft.support.compress.Codec;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Each block is a Zstandard frame (RFC 8878) without its magic number. It is restored in one call,
 * which allocates no window, whatever size the frame asks for.
 */
record ZstdCodec(int level, ObjectPool<ZstdContext> contexts) implements Codec {
  @Override
  public String name() {
    return "zstd";
  }

  @Override
  public int maxPackedBytes(int plainBytes) {
    return ZstdContext.maxPackedBytes(plainBytes);
  }

  @Override
  public int compress(ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex) {
    ZstdContext context = contexts.take();
    try {
      context.plain.put(0, src, srcIndex, plainBytes);
      context.compressor.setLevel(level);
      int count =
          context.compressor.compressDirectByteBuffer(
              context.packed, 0, context.packed.capacity(), context.plain, 0, plainBytes);
      dst.put(dstIndex, context.packed, 0, count);
      return count;
    } finally {
      contexts.give(context);
    }
  }

  @Override
  public void decompress(
      ByteBuffer src, int srcIndex, int packedBytes, ByteBuffer dst, int dstIndex, int plainBytes)
      throws IOException {
    ZstdContext context = contexts.take();
    try {
      context.packed.put(0, src, srcIndex, packedBytes);
      checkLength(
          plainBytes,
          context.decompressor.decompressDirectByteBuffer(
              context.plain, 0, plainBytes, context.packed, 0, packedBytes));
      dst.put(dstIndex, context.plain, 0, plainBytes);
    } catch (ZstdException e) {
      throw corrupt("a block is malformed: " + e.getMessage());
    } finally {
      contexts.give(context);
    }
  }
}
