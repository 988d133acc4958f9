package io.weft.component.zstd;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import io.weft.support.compress.Codec;
import java.nio.ByteBuffer;

/**
 * The native state of zstd-jni, with direct buffers for one block. The library does not accept
 * every kind of buffer, and copying a block costs a fiftieth of compressing it.
 */
final class ZstdContext {
  // Without the magic number, no frame can call on the library's decoders for obsolete formats.
  final ZstdCompressCtx compressor = new ZstdCompressCtx().setMagicless(true).setContentSize(false);
  final ZstdDecompressCtx decompressor = new ZstdDecompressCtx().setMagicless(true);
  final ByteBuffer plain = ByteBuffer.allocateDirect(Codec.MAX_BLOCK_BYTES);
  final ByteBuffer packed = ByteBuffer.allocateDirect(maxPackedBytes(Codec.MAX_BLOCK_BYTES));

  static int maxPackedBytes(int plainBytes) {
    return (int) Zstd.compressBound(plainBytes);
  }

  void free() {
    compressor.close();
    decompressor.close();
  }
}
