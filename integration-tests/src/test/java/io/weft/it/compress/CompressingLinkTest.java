package io.weft.it.compress;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.component.lz4.Lz4Codec;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.support.compress.Codec;
import io.weft.support.compress.CompressingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Random;
import net.jpountz.lz4.LZ4Factory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompressingLinkTest {
  private static final Codec LZ4 = new Lz4Codec(LZ4Factory.safeInstance());

  private final Random random = new Random(1);
  private final Pipe pipe = new Pipe();
  private final Link link = new CompressingLink(pipe, LZ4);

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }

  @Test
  void readsTheDocumentedLayout() throws IOException {
    byte[] wire = hex("01000002 6869  0200000b 00000020 1f61010007 506161616161  03000000");

    assertEquals("hi" + "a".repeat(32), new String(Streams.decode(wire), US_ASCII));
  }

  @Test
  void aTinyMessageGoesRawInOneWrite() throws IOException {
    Streams.writeAll(link, ByteBuffer.allocate(200));

    assertArrayEquals(hex("010000c8" + "00".repeat(200)), pipe.wire());
    assertEquals(1, pipe.writeCalls);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 255, 256, 5000, 20_000, 65_536})
  void aMessageUpToABlockCostsOneWriteBelow(int size) throws IOException {
    for (int i = 1; i <= 20; i++) {
      byte[] message = i > 5 ? Streams.noise(size, random) : Streams.text(size, random);
      Streams.writeAll(link, ByteBuffer.wrap(message));

      assertTrue(link.flush());
      assertEquals(i, pipe.writeCalls);
    }
  }

  @Test
  void noisePassesBetweenTheCallersBuffersAndTheLinkBelow() throws IOException {
    int size = 16 << 20;
    ByteBuffer src = ByteBuffer.wrap(Streams.noise(size, random));
    pipe.watched = src;
    Streams.writeAll(link, src);
    assertTrue(pipe.watchedBytes > size * 0.9, "written straight: " + pipe.watchedBytes);

    ByteBuffer dst = ByteBuffer.allocate(size);
    pipe.watched = dst;
    pipe.watchedBytes = 0;
    while (dst.hasRemaining()) {
      assertTrue(link.read(dst) > 0);
    }
    assertTrue(pipe.watchedBytes > size * 0.9, "read straight: " + pipe.watchedBytes);
    assertArrayEquals(src.array(), dst.array());
  }

  @Test
  void noiseIsTriedEverMoreSeldom() throws IOException {
    CountingCodec codec = new CountingCodec();

    Streams.writeAll(
        new CompressingLink(pipe, codec), ByteBuffer.wrap(Streams.noise(16 << 20, random)));

    // After 64 KiB, 128 KiB and so on up to 2 MiB, and from then on after each 4 MiB.
    assertEquals(10, codec.tries);
  }

  @Test
  void textAfterLongNoiseShrinksAgain() throws IOException {
    Streams.writeAll(link, ByteBuffer.wrap(Streams.noise(12 << 20, random)));
    Streams.writeAll(link, ByteBuffer.wrap(Streams.text(4 << 20, random)));
    int before = pipe.wire().length;

    Streams.writeAll(link, ByteBuffer.wrap(Streams.text(300_000, random)));

    assertTrue(pipe.wire().length - before < 100_000);
  }

  @Test
  void aFullLinkBelowStopsTheWriterAfterOneFrame() throws IOException {
    pipe.amount = () -> 0;
    ByteBuffer src = ByteBuffer.wrap(Streams.noise(1 << 20, random));
    assertTrue(link.ready(Direction.WRITE, null));

    assertTrue(link.write(src) <= 256 << 10);
    assertEquals(0, link.write(src));
    assertFalse(link.flush());
    assertFalse(link.ready(Direction.WRITE, null));

    pipe.amount = () -> 1000;
    assertTrue(link.flush());
    assertTrue(link.ready(Direction.WRITE, null));
  }

  @Test
  void aFlushThatIsStuckBelowWaitsInsteadOfSpinning() throws IOException {
    pipe.flushes = false;
    Streams.writeAll(link, ByteBuffer.allocate(1));

    assertFalse(link.flush());
    assertFalse(link.ready(Direction.WRITE, null));
    assertEquals(1, pipe.readyCalls);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "00000000",
        "04000001 00",
        "01000000",
        "01040001 00",
        "02000000 00000010",
        "02010000 00010001",
        "02000001 00010001 00",
        "02000001 ffffffff 00",
        "02000002 00000002 1061",
        "02000002 00000010 1061",
        "02000004 00000010 1f61ffff",
        "03000001 00",
        "03000000 00"
      })
  void aMalformedFrameFailsEveryReadAtOnce(String frame) throws IOException {
    pipe.write(ByteBuffer.wrap(hex(frame)));

    for (int room : new int[] {100, 1, 1}) {
      IOException e = assertThrows(IOException.class, () -> link.read(ByteBuffer.allocate(room)));
      assertTrue(e.getMessage().startsWith("the lz4 stream is corrupt: "), e.getMessage());
      assertTrue(link.ready(Direction.READ, null));
    }
  }

  private static final class CountingCodec implements Codec {
    int tries;

    @Override
    public String name() {
      return "counting";
    }

    @Override
    public int maxPackedBytes(int plainBytes) {
      return LZ4.maxPackedBytes(plainBytes);
    }

    @Override
    public int compress(ByteBuffer src, int srcIndex, int bytes, ByteBuffer dst, int dstIndex) {
      tries++;
      return LZ4.compress(src, srcIndex, bytes, dst, dstIndex);
    }

    @Override
    public void decompress(
        ByteBuffer src, int from, int packed, ByteBuffer dst, int to, int plain) {
      throw new AssertionError("nothing is read");
    }
  }
}
