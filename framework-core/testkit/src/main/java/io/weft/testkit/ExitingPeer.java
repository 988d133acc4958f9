package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;

/** The other process of {@link DeliveryChecks}. It returns from {@code main} with its node open. */
final class ExitingPeer {
  static final int MESSAGE_BYTES = 1000;
  static final Duration PAUSE = Duration.ofMillis(300);

  /** Makes the hook late: a node that did not wait for it would be closed by then. */
  private static final Duration HOOK_DELAY = Duration.ofMillis(100);

  private ExitingPeer() {}

  public static void main(String[] args) throws Exception {
    Node node = Weft.join();
    PeerJvm.connect(node, args).close();
    Connection heartbeats = PeerJvm.connect(node, args);
    Connection unclosed = PeerJvm.connect(node, args);
    Connection ofHook = PeerJvm.connect(node, args);

    sendHeartbeatsUntilClosed(heartbeats);
    assertEquals(MESSAGE_BYTES, new Payload(1).receiveAll(heartbeats));

    Runtime.getRuntime().addShutdownHook(new Thread(() -> writeLate(ofHook)));
    System.out.println(new Payload(2).sendWhatFits(unclosed, Payload.MIB));
  }

  private static void sendHeartbeatsUntilClosed(Connection connection) throws InterruptedException {
    try {
      while (true) {
        connection.write(ByteBuffer.allocate(1));
        Thread.sleep(10);
      }
    } catch (IOException closedByPeer) {
      // What it wrote can still be read.
    }
  }

  private static void writeLate(Connection connection) {
    try (connection) {
      Thread.sleep(HOOK_DELAY);
      new Payload(3).send(connection, MESSAGE_BYTES);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
