package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.FilterLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ReadAheadBufferTest {
  @Property(seed = "1", tries = 200)
  void anyMixOfReadsAndReadingAheadKeepsTheStreamAndItsEnd(
      @ForAll long seed, @ForAll @IntRange(max = 17) int scale, @ForAll boolean clean)
      throws IOException {
    Random random = new Random(seed);
    byte[] sent = new byte[random.nextInt(20 << (scale / 2)) + (1 << scale)];
    random.nextBytes(sent);
    int limit = 1 + random.nextInt(2 << scale);
    ByteBuffer dst = ByteBuffer.allocate(sent.length);
    BlockingLink link = new BlockingLink(new Source(sent, clean, random, scale), "the link");
    while (dst.position() < sent.length) {
      try {
        if (random.nextBoolean()) {
          link.readAhead(limit);
        }
      } catch (BrokenLinkException e) {
        assertEquals(sent.length, link.received());
      }
      assertTrue(link.bytesAhead() <= limit);
      assertEquals(dst.position() + link.bytesAhead(), link.received());
      dst.limit(Math.min(sent.length, dst.position() + 1 + random.nextInt(1 << scale)));
      assertTrue(link.tryRead(dst) >= 0);
    }

    assertArrayEquals(sent, dst.array());
    if (clean) {
      assertEquals(-1, link.tryRead(ByteBuffer.allocate(1)));
    } else {
      assertThrows(BrokenLinkException.class, () -> link.tryRead(ByteBuffer.allocate(1)));
    }
  }

  /** Gives its bytes in random pieces, with pauses, and then ends or breaks. */
  private static final class Source extends FilterLink {
    private final ByteBuffer bytes;
    private final boolean clean;
    private final Random random;
    private final int scale;

    Source(byte[] bytes, boolean clean, Random random, int scale) {
      super(null);
      this.bytes = ByteBuffer.wrap(bytes);
      this.clean = clean;
      this.random = random;
      this.scale = scale;
    }

    @Override
    public int read(ByteBuffer dst) throws IOException {
      assertTrue(dst.hasRemaining());
      if (!bytes.hasRemaining()) {
        if (clean) {
          return -1;
        }
        throw new IOException("reset");
      }
      int count =
          Math.min(random.nextInt(2 << scale), Math.min(dst.remaining(), bytes.remaining()));
      dst.put(bytes.slice(bytes.position(), count));
      bytes.position(bytes.position() + count);
      return count;
    }
  }
}
