package io.weft.component.zstd;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.util.Native;
import io.weft.internal.buffer.ObjectPool;
import io.weft.internal.codec.LevelAttribute;
import io.weft.internal.files.NativeLibraryFolder;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.compress.Codec;
import io.weft.support.compress.CompressingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** The {@code zstd} layer: Zstandard compression. Its native library is loaded on first use. */
public final class ZstdFilter implements Component, AutoCloseable {
  /** The levels above 19 differ only in their windows, which are far larger than a block. */
  private static final LevelAttribute LEVELS = new LevelAttribute(3, 19);

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION, Descriptor.Kind.FILTER, "zstd", "Strong compression for slow links.")
          .withWireVersion(CompressingLink.WIRE_VERSION)
          .withTraits(Trait.PROMPT)
          .withAttribute(LEVELS.attribute());

  /** Blocks are independent, so a context is borrowed for each, and an idle link holds none. */
  private final ObjectPool<ZstdContext> contexts =
      new ObjectPool<>(8, ZstdContext::new, ZstdContext::free);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    try {
      Native.load();
      return Optional.empty();
    } catch (LinkageError e) {
      return Optional.of(NativeLibraryFolder.explain(e));
    }
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return LEVELS.over(
        setup.below(deadline), setup.attributes(), level -> new ZstdCodec(level, contexts));
  }

  @Override
  public void close() {
    contexts.close();
  }

  /**
   * The native state of zstd-jni, with direct buffers for one block. The library does not accept
   * every kind of buffer, and copying a block costs a fiftieth of compressing it.
   */
  private static final class ZstdContext {
    // Without the magic number, no frame can call on the library's decoders for obsolete formats.
    final ZstdCompressCtx compressor =
        new ZstdCompressCtx().setMagicless(true).setContentSize(false);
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

  /**
   * Each block is a Zstandard frame (RFC 8878) without its magic number. It is restored in one
   * call, which allocates no window, whatever size the frame asks for.
   */
  private record ZstdCodec(int level, ObjectPool<ZstdContext> contexts) implements Codec {
    @Override
    public String name() {
      return "zstd";
    }

    @Override
    public int maxPackedBytes(int plainBytes) {
      return ZstdContext.maxPackedBytes(plainBytes);
    }

    @Override
    public int compress(
        ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex) {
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
}
