package io.weft.testkit;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.testkit.Fixture.Pair;
import io.weft.testkit.Fixture.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests that bytes written before a close or an exit arrive, or that the writer is told. */
interface DeliveryChecks {
  @Test
  default void aLateReaderThatAlsoWritesGetsEverything(Fixture fixture) throws Exception {
    Node node = fixture.newNode();
    Pair pair = fixture.connect(node, Side.INITIATOR);
    int written = new Payload(1).sendWhatFits(pair.near(), Payload.MIB);
    pair.near().close();
    TestThread.start(node::close).join();
    assertTrue(isDelivered(pair.near()));

    writeIfPossible(pair.far());
    assertEquals(written, new Payload(1).receiveAll(pair.far()));
  }

  /** One test, because a second JVM is slow to start. {@link ExitingPeer} is the other end. */
  @Test
  default void deliveryOutlastsASilentPeerAnExitAndShutdownHooks(
      Fixture fixture, @TempDir Path folder) throws Exception {
    Listener listener = fixture.listen(fixture.server());
    try (PeerJvm peer = new PeerJvm(fixture, ExitingPeer.class, folder, listener)) {
      Connection closedByPeer = fixture.adopt(peer.accept());
      Connection heartbeats = fixture.adopt(peer.accept());
      Connection unclosed = fixture.adopt(peer.accept());
      Connection ofHook = fixture.adopt(peer.accept());

      assertEquals(0, new Payload(0).receiveAll(closedByPeer));
      if (writeIfPossible(closedByPeer)) {
        closedByPeer.close();
        assertFalse(isDelivered(closedByPeer), "delivered to a peer that had closed");
      }

      // To this end a paused peer is like packet loss: no acknowledgement comes until it is over.
      assertEquals(0, heartbeats.inputStream().read());
      peer.signal("STOP");
      new Payload(1).send(heartbeats, ExitingPeer.MESSAGE_BYTES);
      heartbeats.close();
      Thread.sleep(ExitingPeer.PAUSE);
      peer.signal("CONT");
      assertTrue(isDelivered(heartbeats), "delivered after the silence");

      int written = Integer.parseInt(peer.awaitSuccess());
      writeIfPossible(unclosed);
      Payload arrived = new Payload(2);
      assertThrows(IOException.class, () -> arrived.receiveAll(unclosed), "a clean end");
      assertEquals(written, arrived.position(), "bytes of a connection that was open at exit");
      assertEquals(ExitingPeer.MESSAGE_BYTES, new Payload(3).receiveAll(ofHook));
    }
  }

  private static boolean isDelivered(Connection closed) throws Exception {
    return closed.delivered().get(Eventually.LIMIT.toSeconds(), SECONDS);
  }

  /** Returns false if the stack already knows that the peer has closed. */
  private static boolean writeIfPossible(Connection connection) {
    try {
      connection.write(ByteBuffer.allocate(1));
      return true;
    } catch (IOException peerHasClosed) {
      return false;
    }
  }
}
