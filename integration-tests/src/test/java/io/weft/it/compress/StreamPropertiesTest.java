package io.weft.it.compress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.component.lz4.Lz4Codec;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.support.compress.CompressingLink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import net.jpountz.lz4.LZ4Factory;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class StreamPropertiesTest {
  private static final int[] EDGES = {1, 4, 8, 256, 1024, 16 << 10, 64 << 10, 256 << 10, 600_000};

  /** A size at one of the layout's edges, or anywhere below it. */
  private static int awkward(Random random) {
    int edge = EDGES[random.nextInt(EDGES.length)];
    return Math.max(1, random.nextBoolean() ? edge + random.nextInt(-5, 6) : random.nextInt(edge));
  }

  /** LZ4 has a second codec, in Java, for where its native one cannot be loaded. */
  private static Link open(Filter filter, Pipe pipe, Random random) throws IOException {
    if (filter == Filter.LZ4) {
      return random.nextBoolean()
          ? filter.over(pipe)
          : new CompressingLink(pipe, new Lz4Codec(LZ4Factory.safeInstance()));
    }
    return filter.over(
        pipe, Map.of("level", random.nextBoolean() ? "auto" : "" + random.nextInt(1, 7)));
  }

  private static ByteBuffer anyBuffer(int size, Random random) {
    ByteBuffer whole =
        random.nextBoolean() ? ByteBuffer.allocate(size + 3) : ByteBuffer.allocateDirect(size + 3);
    return whole
        .slice(3, size)
        .order(random.nextBoolean() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
  }

  /** The writer stops at a random point, even halfway through a buffer that it was writing. */
  @Property(seed = "1", tries = 250)
  void whatWasTakenArrivesWhateverTheAmounts(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Filter filter = Filter.any(random);
    byte[] data = Streams.mixture(awkward(random) * 3, random);
    ByteBuffer src = anyBuffer(data.length, random).put(data).flip();
    src = random.nextBoolean() ? src : src.asReadOnlyBuffer();
    ByteBuffer dst = anyBuffer(data.length + 1, random);
    int stopAt = random.nextBoolean() ? data.length : random.nextInt(data.length);
    Pipe pipe = new Pipe();
    pipe.amount = () -> random.nextInt(3) == 0 ? 0 : awkward(random);
    Link writer = open(filter, pipe, random);
    Link reader = open(filter, pipe, random);

    boolean closed = false;
    for (int count = 0; count >= 0; ) {
      if (src.position() < stopAt) {
        int start = src.position();
        int limit = Math.min(data.length, start + awkward(random));
        int taken = writer.write(src.limit(limit));
        assertEquals(start + taken, src.position());
        assertEquals(limit, src.limit());
      } else if (!closed) {
        closed = true;
        writer.closeWrite();
      } else {
        writer.flush();
      }
      int start = dst.position();
      int limit = Math.min(dst.capacity(), start + awkward(random));
      count = reader.read(dst.limit(limit));
      assertEquals(start + Math.max(0, count), dst.position());
      assertEquals(limit, dst.limit());
      if (dst.position() < limit) {
        assertEquals(0, dst.get(dst.position()), "the room beyond what was read is untouched");
      }
    }

    assertEquals(ByteBuffer.wrap(data, 0, src.position()), dst.flip());
  }

  @Property(seed = "1", tries = 100)
  void readyIsTrueExactlyWhenAReadNeedsNothingMore(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Filter filter = Filter.any(random);
    byte[] wire =
        Streams.encode(filter::over, Streams.mixture(awkward(random), random), awkward(random));
    Pipe pipe = Pipe.endingAfter(wire);
    Link reader = filter.over(pipe);
    ByteBuffer dst = ByteBuffer.allocate(1 << 20);

    for (int count = 0; count >= 0; ) {
      boolean arriving = random.nextBoolean();
      pipe.amount = () -> arriving && random.nextBoolean() ? awkward(random) : 0;
      int asked = pipe.readyCalls;
      boolean ready = reader.ready(Direction.READ, null);
      assertTrue(ready || pipe.readyCalls > asked, "after a no, the link below has the watch");
      count = reader.read(dst.clear().limit(awkward(random)));
      if (ready || !arriving) {
        assertEquals(ready, count != 0);
      }
    }
    assertTrue(reader.ready(Direction.READ, null));
  }

  @Property(seed = "1", tries = 9)
  void textShrinksAndNoiseGrowsByUnderAThousandth(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Filter filter = Filter.any(random);
    int size = random.nextInt(100_000, 3_000_000);
    int piece = random.nextInt(8192, 1 << random.nextInt(14, 22));

    assertTrue(Streams.encode(filter::over, Streams.text(size, random), piece).length < size / 3);
    assertTrue(
        Streams.encode(filter::over, Streams.noise(size, random), piece).length < size * 1.001);
  }

  @Property(seed = "1", tries = 200)
  void aCutStreamGivesAPrefixAndThenFails(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Filter filter = Filter.any(random);
    byte[] data = Streams.mixture(awkward(random), random);
    byte[] wire = Streams.encode(filter::over, data, awkward(random));
    int kept = Math.max(0, wire.length - awkward(random));
    Link reader = filter.over(Pipe.endingAfter(Arrays.copyOf(wire, kept)));
    ByteArrayOutputStream out = new ByteArrayOutputStream();

    assertThrows(IOException.class, () -> Streams.drain(reader, awkward(random), out));
    assertThrows(IOException.class, () -> reader.read(ByteBuffer.allocate(1)));
    assertArrayEquals(Arrays.copyOf(data, out.size()), out.toByteArray());
  }

  /** A changed literal goes unnoticed, since there is no checksum. */
  @Property(seed = "1", tries = 1000)
  void aDamagedBlockFailsOrKeepsItsLength(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Filter filter = Filter.any(random);
    byte[] data = Streams.text(random.nextInt(300, 2000), random);
    byte[] wire = Streams.encode(filter::over, data, data.length);
    wire[random.nextInt(wire.length)] ^= (byte) random.nextInt(1, 256);
    Link reader = open(filter, Pipe.endingAfter(wire), random);
    ByteArrayOutputStream out = new ByteArrayOutputStream();

    try {
      Streams.drain(reader, awkward(random), out);
      assertEquals(data.length, out.size());
    } catch (IOException expected) {
      assertTrue(
          expected.getMessage().contains(filter.descriptor().name() + " stream"),
          expected.getMessage());
      assertThrows(IOException.class, () -> reader.read(ByteBuffer.allocate(1)));
    }
  }
}
