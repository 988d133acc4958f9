package io.weft.support.flow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class InboxTest {
  private final Inbox inbox = new Inbox(100, window -> window);

  @Test
  void aSenderCannotExceedItsCredit() throws IOException {
    inbox.put(ByteBuffer.allocate(100));

    assertThrows(ProtocolException.class, () -> inbox.put(ByteBuffer.allocate(1)));
    assertThrows(ProtocolException.class, () -> inbox.reclaim(1));
  }

  @Test
  void theWindowGrowsOnlyOnceItHasHeldUpBothEnds() throws IOException {
    inbox.put(ByteBuffer.allocate(100));
    inbox.senderBlocked();
    assertEquals(0, inbox.grant(), "a stalled reader gains nothing");
    inbox.read(ByteBuffer.allocate(50));
    assertEquals(50, inbox.grant(), "nor does a slow one");

    inbox.read(ByteBuffer.allocate(50));

    assertEquals(150, inbox.grant());
    assertEquals(200, inbox.shut());
  }

  @Test
  void aLargeWindowIsForALongPathAndGoesWhenThePathIsShort() throws IOException {
    AtomicLong nanos = new AtomicLong();
    Inbox timed = new Inbox(1 << 18, window -> window < 32 << 20 ? window : 0, nanos::get);

    assertEquals(8 << 20, windowAfter(20, Duration.ofMillis(1), timed, nanos));
    assertEquals(32 << 20, windowAfter(20, Duration.ofMillis(50), timed, nanos));
    assertEquals(8 << 20, windowAfter(100, Duration.ofMillis(1), timed, nanos));
  }

  /** In each round the sender runs out of credit, and the reader out of bytes. */
  private static long windowAfter(int rounds, Duration roundTrip, Inbox inbox, AtomicLong nanos)
      throws IOException {
    ByteBuffer piece = ByteBuffer.allocate(1 << 16);
    for (int round = 0; round < rounds; round++) {
      for (long left; (left = inbox.limit() - inbox.received()) > 0; ) {
        inbox.put(piece.clear().limit((int) Math.min(left, piece.capacity())));
        nanos.addAndGet(inbox.read(piece.clear()));
      }
      inbox.senderBlocked();
      inbox.grant();
      nanos.addAndGet(roundTrip.toNanos());
    }
    return inbox.limit() - inbox.received();
  }

  @Test
  void whatArrivedBeforeAFailureIsReadAndTheEndIsNotClean() throws IOException {
    inbox.put(ByteBuffer.allocate(3));
    inbox.fail("cut");

    assertEquals(3, inbox.read(ByteBuffer.allocate(9)));
    assertThrows(IOException.class, () -> inbox.read(ByteBuffer.allocate(9)));
  }
}
