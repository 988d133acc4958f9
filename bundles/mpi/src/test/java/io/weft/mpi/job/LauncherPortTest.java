package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.internal.lifecycle.CleanupStack;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
  void silentCallersDisplaceEachOtherAndNoRank() throws IOException {
    try (LauncherPort port = new LauncherPort("ticket", 2);
        CleanupStack sockets = new CleanupStack()) {
      var early = over(LauncherPort.dial(port.address(), "ticket"));
      var fromEarly = over(port.accept());
      early.send(new JobMessage.Finalized(2));
      assertEquals(new JobMessage.Finalized(2), fromEarly.read(Duration.ZERO));
      int number = Integer.parseInt(port.address().split(":", 2)[1]);
      List<Socket> silent = new ArrayList<>();
      for (int i = 0; i < 2 * LauncherPort.SPARE_CONNECTIONS; i++) {
        silent.add(sockets.own(new Socket(InetAddress.getLoopbackAddress(), number)));
        sockets.add(port.accept()::abort);
      }
      var late = over(LauncherPort.dial(port.address(), "ticket"));
      var fromLate = over(port.accept());

      early.send(new JobMessage.Finalized(0));
      late.send(new JobMessage.Finalized(1));
      assertEquals(new JobMessage.Finalized(0), fromEarly.read(Duration.ZERO));
      assertEquals(new JobMessage.Finalized(1), fromLate.read(Duration.ZERO));
      assertEquals(-1, silent.getFirst().getInputStream().read());
      List.of(early, fromEarly, late, fromLate).forEach(CoordinatorConnection::abort);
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
