package io.weft.component.zstd;

import com.github.luben.zstd.ZstdException;
import io.weft.internal.codec.CodecStatePool;
import io.weft.support.compress.Codec;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Each block is a Zstandard frame (RFC 8878) without its magic number. It is restored in one call,
 * which allocates no window, whatever size the frame asks for.
 */
record ZstdCodec(int level, CodecStatePool<Workspace> workspaces) implements Codec {
  @Override
  public String name() {
    return "zstd";
  }

  @Override
  public int maxPackedBytes(int plainBytes) {
    return Workspace.maxPackedBytes(plainBytes);
  }

  @Override
  public int compress(ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex) {
    Workspace work = workspaces.take();
    try {
      work.plain.put(0, src, srcIndex, plainBytes);
      work.compressor.setLevel(level);
      int count =
          work.compressor.compressDirectByteBuffer(
              work.packed, 0, work.packed.capacity(), work.plain, 0, plainBytes);
      dst.put(dstIndex, work.packed, 0, count);
      return count;
    } finally {
      workspaces.giveBack(work);
    }
  }

  @Override
  public void decompress(
      ByteBuffer src, int srcIndex, int packedBytes, ByteBuffer dst, int dstIndex, int plainBytes)
      throws IOException {
    Workspace work = workspaces.take();
    try {
      work.packed.put(0, src, srcIndex, packedBytes);
      checkLength(
          plainBytes,
          work.decompressor.decompressDirectByteBuffer(
              work.plain, 0, plainBytes, work.packed, 0, packedBytes));
      dst.put(dstIndex, work.plain, 0, plainBytes);
    } catch (ZstdException e) {
      throw corrupt("a block is malformed: " + e.getMessage());
    } finally {
      workspaces.giveBack(work);
    }
  }
}
