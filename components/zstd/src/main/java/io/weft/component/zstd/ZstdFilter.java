package io.weft.component.zstd;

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
import io.weft.support.compress.CompressingLink;
import java.io.IOException;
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
}
