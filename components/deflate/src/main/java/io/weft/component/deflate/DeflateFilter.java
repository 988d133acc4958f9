package io.weft.component.deflate;

import io.weft.internal.buffer.ObjectPool;
import io.weft.internal.codec.LevelAttribute;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.compress.CompressingLink;
import java.io.IOException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** The {@code deflate} layer: compression with the JDK's zlib, which works wherever Java does. */
public final class DeflateFilter implements Component, AutoCloseable {
  private static final LevelAttribute LEVELS = new LevelAttribute(3, Deflater.BEST_COMPRESSION);
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.FILTER,
              "deflate",
              "Compression for slow links that needs only the JDK.")
          .withWireVersion(CompressingLink.WIRE_VERSION)
          .withTraits(Trait.PROMPT)
          .withAttribute(LEVELS.attribute());

  // Blocks are independent, so native state is borrowed for each, and an idle link holds none.
  private final ObjectPool<Deflater> deflaters =
      new ObjectPool<>(8, () -> new Deflater(LEVELS.usual(), true), Deflater::end);
  private final ObjectPool<Inflater> inflaters =
      new ObjectPool<>(8, () -> new Inflater(true), Inflater::end);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return LEVELS.over(
        setup.below(deadline),
        setup.attributes(),
        level -> new DeflateCodec(level, deflaters, inflaters));
  }

  @Override
  public void close() {
    deflaters.close();
    inflaters.close();
  }
}
