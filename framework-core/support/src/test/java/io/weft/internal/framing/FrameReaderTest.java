package io.weft.internal.framing;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.spi.Deadline;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import java.io.EOFException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameReaderTest {
  @Property(seed = "1", tries = 200)
  void messagesSurviveAnyFragmentation(
      @ForAll @Size(max = 6) List<@Size(min = 1, max = 50) byte[]> messages, @ForAll long seed)
      throws Exception {
    ByteBuffer stream = ByteBuffer.allocate(1024);
    messages.forEach(message -> stream.put(FrameReader.frame(message)));
    FrameReader frames = trickling(stream.flip(), new Random(seed));

    for (byte[] expected : messages) {
      byte[] message = frames.tryRead();
      assertArrayEquals(expected, message != null ? message : frames.read(Deadline.NONE));
    }
    assertThrows(EOFException.class, () -> frames.read(Deadline.NONE));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, -1, FrameReader.MAX_MESSAGE_BYTES + 1})
  void aLengthOutOfBoundsIsRefused(int length) {
    FrameReader frames = trickling(ByteBuffer.allocate(4).putInt(0, length), new Random(1));

    assertThrows(ProtocolException.class, () -> frames.read(Deadline.NONE));
  }

  private static FrameReader trickling(ByteBuffer stream, Random random) {
    Link link =
        new FilterLink(null) {
          @Override
          public int read(ByteBuffer dst) {
            int count = Math.min(random.nextInt(7), Math.min(dst.remaining(), stream.remaining()));
            dst.put(stream.slice(stream.position(), count));
            stream.position(stream.position() + count);
            return count == 0 && !stream.hasRemaining() ? -1 : count;
          }
        };
    return new FrameReader(new BlockingLink(link, "the stream"));
  }
}
