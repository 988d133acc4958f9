package io.weft.component.parallel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.support.flow.Inbox;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReassemblyTest {
  private static final int WINDOW = 100_000;

  private final Inbox inbox = new Inbox(WINDOW, _ -> 0);
  private final Reassembly reassembly = new Reassembly(inbox);

  @Property(tries = 300, seed = "5")
  void overlappingPiecesInAnyOrderGiveTheStreamOnce(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    byte[] stream = new byte[random.nextInt(WINDOW)];
    random.nextBytes(stream);
    List<ByteBuffer> pieces = new ArrayList<>();
    for (int at = 0, size; at < stream.length; at += 1 + random.nextInt(size)) {
      size = Math.min(stream.length - at, 1 + random.nextInt(1 << random.nextInt(17)));
      pieces.add(ByteBuffer.wrap(stream, at, size));
    }
    Collections.shuffle(pieces, random);

    Inbox sink = new Inbox(WINDOW, _ -> 0);
    Reassembly sorter = new Reassembly(sink);
    sorter.end(stream.length);
    for (ByteBuffer piece : pieces) {
      sorter.put(piece.position(), piece);
    }

    ByteBuffer read = ByteBuffer.allocate(WINDOW);
    sink.read(read);
    assertEquals(ByteBuffer.wrap(stream), read.flip());
    assertEquals(-1, sink.read(read.clear()));
    assertEquals(0, sorter.heldBytes());
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, WINDOW - 1, Long.MAX_VALUE, Long.MIN_VALUE})
  void bytesOutsideTheWindowAreRefused(long offset) {
    assertThrows(ProtocolException.class, () -> reassembly.put(offset, ByteBuffer.allocate(2)));
    assertEquals(0, reassembly.heldBytes());
  }

  @Test
  void theNumberOfGapsIsBounded() throws IOException {
    for (int i = 1; i <= LaneScheduler.MAX_PIECES; i++) {
      reassembly.put(2L * i, ByteBuffer.allocate(1));
    }
    assertThrows(ProtocolException.class, () -> reassembly.put(WINDOW - 1, ByteBuffer.allocate(1)));
  }

  @Test
  void anEndThatOvertakesBytesWaitsForThemAndNothingMayFollowIt() throws IOException {
    reassembly.put(5, ByteBuffer.allocate(5));
    assertThrows(ProtocolException.class, () -> reassembly.end(9));
    reassembly.end(10);
    assertFalse(inbox.ended());
    assertThrows(ProtocolException.class, () -> reassembly.put(10, ByteBuffer.allocate(1)));

    reassembly.put(0, ByteBuffer.allocate(5));

    assertTrue(inbox.ended());
  }
}
