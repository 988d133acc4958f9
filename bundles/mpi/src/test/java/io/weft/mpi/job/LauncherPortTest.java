package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class LauncherPortTest {
  private static CoordinatorConnection<JobMessage> over(CoordinatorTransport transport) {
    return new CoordinatorConnection<>(transport, JobMessage.CODEC);
  }

  @Test
  void messagesArriveInOrderAndBeforeTheEnd() throws IOException {
    try (LauncherPort port = new LauncherPort("ticket", 1)) {
      var rank = over(LauncherPort.dial(port.address(), "ticket"));
      var launcher = over(port.accept());
      assertThrows(SocketTimeoutException.class, () -> rank.read(Duration.ofMillis(1)));

      for (int i = 0; i < 100; i++) {
        rank.send(new JobMessage.Finalized(i));
      }
      rank.close().join();

      for (int i = 0; i < 100; i++) {
        assertEquals(new JobMessage.Finalized(i), launcher.read(Duration.ZERO));
      }
      assertThrows(EOFException.class, () -> launcher.read(Duration.ZERO));
      launcher.abort();
    }
  }

  @Test
  void aCallerWithAnotherTicketIsNotHeard() throws IOException {
    try (LauncherPort port = new LauncherPort("ticket", 1)) {
      var stranger = over(LauncherPort.dial(port.address(), "another ticket"));
      var launcher = over(port.accept());
      stranger.send(new JobMessage.Finalized(0));

      assertEquals(
          "the caller does not have the ticket of this job",
          assertThrows(ProtocolException.class, () -> launcher.read(Duration.ZERO)).getMessage());
      stranger.abort();
      launcher.abort();
    }
  }
}
