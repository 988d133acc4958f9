package io.weft.support.flow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FramesTest {
  /** Writes down what it is given, with the pieces of a frame joined. */
  private static final class Transcript implements Frames.Handler {
    final StringBuilder text = new StringBuilder();

    @Override
    public void frame(int type, long first, long second) {
      text.append("\n" + type + " " + first + " " + second);
    }

    @Override
    public void data(long first, int before, ByteBuffer piece) {
      for (int at = before; piece.hasRemaining(); at++) {
        text.append("\n" + first + "+" + at + "=" + piece.get());
      }
    }
  }

  @Property(seed = "1", tries = 300)
  void framesSurviveAnyFragmentation(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    ByteBuffer stream = ByteBuffer.allocate(2000);
    Transcript expected = new Transcript();
    for (int i = 0; i < 20; i++) {
      int type = random.nextInt(3);
      long first = random.nextLong();
      byte[] data = new byte[1 + random.nextInt(60)];
      random.nextBytes(data);
      Frames.put(stream, type, first, data.length);
      if (type == Frames.DATA) {
        stream.put(data);
        expected.data(first, 0, ByteBuffer.wrap(data));
      } else {
        expected.frame(type, first, data.length);
      }
    }

    Frames frames = new Frames();
    Transcript got = new Transcript();
    ByteBuffer in = ByteBuffer.allocate(100);
    for (int at = 0, count; at < stream.position(); at += count) {
      count = Math.min(random.nextInt(60), stream.position() - at);
      frames.split(in.put(stream.slice(at, count)).flip(), got);
      in.compact();
    }

    assertEquals(expected.text.toString(), got.text.toString());
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Frames.MAX_DATA_BYTES + 1, 1L << 32 | 1})
  void aLengthOutOfBoundsIsRefused(long length) {
    ByteBuffer header =
        Frames.put(ByteBuffer.allocate(Frames.HEADER_BYTES), Frames.DATA, 0, length);

    assertThrows(
        ProtocolException.class, () -> new Frames().split(header.flip(), new Transcript()));
  }
}
