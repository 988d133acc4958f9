package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class BlockingLinkTest {
  @Test
  void aWriteThatTimedOutIsNeverFollowedByACleanEnd() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      ByteBuffer tooMuch = ByteBuffer.allocate(64 << 20);
      assertThrows(
          SocketTimeoutException.class, () -> pair.near().write(tooMuch, Deadline.NONE, 1_000_000));

      pair.near().finish();

      assertThrows(IOException.class, () -> drain(pair.far()));
    }
  }

  @Test
  void aPendingWriteTurnsACloseIntoAnError() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.near().beginPendingWrite();

      pair.near().finish();

      assertThrows(IOException.class, () -> drain(pair.far()));
    }
  }

  @Test
  void aQueuedEndWaitsForAPendingWrite() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.near().beginPendingWrite();
      pair.near().queueEnd();
      assertFalse(pair.near().tryFlush());

      pair.near().write(ByteBuffer.allocate(5), Deadline.NONE);
      pair.near().endPendingWrite();

      assertTrue(pair.near().tryFlush());
      assertEquals(5, drain(pair.far()));
    }
  }

  @Test
  void aBreakThatWasAnnouncedKeepsNoTraceOfTheLayers() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.near().setFailureReason("it was removed");
      pair.far().close();

      IOException failure = assertThrows(IOException.class, () -> drain(pair.near()));

      assertTrue(failure.getMessage().endsWith("it was removed"), failure::getMessage);
      assertNull(failure.getCause());
    }
  }

  private static long drain(BlockingLink link) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(1 << 16);
    long total = 0;
    while (link.read(buffer.clear(), Deadline.NONE) >= 0) {
      total += buffer.position();
    }
    return total;
  }
}
