package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class SocketLinkTest {
  @Test
  void aResetThatTheWriterSawFirstIsNoCleanEndForTheReader() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.far().close();
      writeUntilItFails(pair.near());

      assertThrows(
          IOException.class, () -> pair.near().read(ByteBuffer.allocate(1), Deadline.NONE));
    }
  }

  @Test
  void aCleanEndStaysCleanAfterAWriteToTheClosedPeer() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.far().write(ByteBuffer.allocate(3), Deadline.NONE);
      pair.far().finish();
      writeUntilItFails(pair.near());

      pair.near().readFully(ByteBuffer.allocate(3), Deadline.NONE);
      assertEquals(-1, pair.near().read(ByteBuffer.allocate(1), Deadline.NONE));
    }
  }

  private static void writeUntilItFails(BlockingLink link) {
    assertThrows(
        IOException.class,
        () -> {
          for (int i = 0; i < 100_000; i++) {
            link.write(ByteBuffer.allocate(100), Deadline.NONE);
          }
        });
  }
}
