package io.weft.component.deflate;

import io.weft.internal.buffer.ObjectPool;
import io.weft.internal.codec.LevelAttribute;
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
import java.util.zip.DataFormatException;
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

  /** Each block is one raw DEFLATE stream (RFC 1951), with no header and no checksum. */
  private record DeflateCodec(
      int level, ObjectPool<Deflater> deflaters, ObjectPool<Inflater> inflaters) implements Codec {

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
    public int compress(
        ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex) {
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
}
