package io.weft.testkit;

import static io.weft.testkit.Payload.MIB;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Node;
import io.weft.testkit.Fixture.Pair;
import io.weft.testkit.Fixture.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that an orderly end delivers everything, and leaves nothing for the next connection. */
interface EndingChecks {
  @EnumTest
  default void theReplyFollowsAHalfClose(Side side, Fixture fixture) throws Exception {
    Pair pair = fixture.connect(side);
    new Payload(1).send(pair.near(), 1000);
    pair.near().shutdownOutput();
    pair.near().shutdownOutput();
    assertThrows(IOException.class, () -> pair.near().write(ByteBuffer.allocate(1)));
    assertTrue(pair.near().isOpen());

    assertEquals(1000, new Payload(1).receiveAll(pair.far()));
    assertEquals(-1, pair.far().read(ByteBuffer.allocate(1)));
    TestThread reply =
        TestThread.start(
            () -> {
              new Payload(2).send(pair.far(), MIB);
              pair.far().shutdownOutput();
            });
    assertEquals(MIB, new Payload(2).receiveAll(pair.near()));
    reply.join();
  }

  @EnumTest
  default void closeWithoutAWriteIsACleanEnd(Side side, Fixture fixture) throws Exception {
    Pair pair = fixture.connect(side);
    pair.near().close();
    assertEquals(0, new Payload(0).receiveAll(pair.far()));
  }

  @Test
  default void aClosedConnectionRefusesEveryCall(Fixture fixture) throws Exception {
    Connection closed = fixture.connect().near();
    closed.close();
    closed.close();
    ByteBuffer buffer = ByteBuffer.allocate(1);
    assertFalse(closed.isOpen());
    assertThrows(ClosedChannelException.class, () -> closed.read(buffer));
    assertThrows(ClosedChannelException.class, () -> closed.write(buffer));
    assertThrows(ClosedChannelException.class, () -> closed.tryRead(buffer));
    assertThrows(ClosedChannelException.class, () -> closed.tryWrite(buffer));
    assertThrows(ClosedChannelException.class, closed::tryFlush);
    assertThrows(ClosedChannelException.class, closed::shutdownOutput);
  }

  @ParameterizedTest(name = "{0}, full: {1}, unread input: {2}, late shutdown: {3}")
  @CsvSource({
    "INITIATOR, false, false, false",
    "ACCEPTOR,  false, true,  false",
    "INITIATOR, false, false, true",
    "INITIATOR, false, true,  true",
    "ACCEPTOR,  true,  false, false",
    "INITIATOR, true,  true,  false",
    "ACCEPTOR,  true,  true,  true"
  })
  default void closeDeliversThoughTheNodeIsClosedNext(
      Side side, boolean full, boolean unreadInput, boolean lateShutdown, Fixture fixture)
      throws Exception {
    Node node = fixture.newNode();
    Pair pair = fixture.connect(node, side);
    if (unreadInput) {
      new Payload(1).send(pair.far(), 1000);
    }
    int written =
        full
            ? WaitingChecks.saturate(pair.near()).position()
            : pair.near().write(Payload.flood().limit(5000));
    if (full) {
      pair.near().tryShutdownOutput(); // Says that the write was meant to stop there.
    }
    pair.near().close();
    // With a full path, closing the node may wait for the reader.
    TestThread leaving = TestThread.start(node::close);
    if (full) {
      leaving.awaitBlockedOrDone();
    } else {
      leaving.join();
    }
    if (lateShutdown) {
      pair.far().shutdownOutput();
    }
    assertEquals(written, new Payload(0).receiveAll(pair.far()));
    pair.far().close();
    leaving.join();
  }

  @Test
  default void closingAfterAWriteThatWasCutShortIsNoCleanEnd(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    WaitingChecks.saturate(pair.near());
    pair.near().close();
    assertThrows(IOException.class, () -> new Payload(0).receiveAll(pair.far()));
  }

  @Test
  default void closingTheNodeClosesItsConnectionsInOrder(Fixture fixture) throws Exception {
    Node node = fixture.newNode();
    Pair pair = fixture.connect(node, Side.INITIATOR);
    new Payload(1).send(pair.near(), 5000);
    node.close();
    assertFalse(pair.near().isOpen());
    assertEquals(5000, new Payload(1).receiveAll(pair.far()));
  }

  /** Each round leaves bytes unread and ends differently, to expose state in pooled resources. */
  @Test
  default void successiveConnectionsShareNoBytesAndPileUpNothing(Fixture fixture) throws Exception {
    // The first rounds have each side and each ending once. What they leave may be a warm pool.
    int warmUp = 10;
    int rounds = 30;
    connectAndEnd(fixture, 0, warmUp);
    ResourceSnapshot before = ResourceSnapshot.now();
    connectAndEnd(fixture, warmUp, warmUp + rounds);
    Eventually.holds(
        () -> ResourceSnapshot.now().beyond(before).size() < rounds,
        () -> rounds + " closed connections still hold " + ResourceSnapshot.now().beyond(before));
  }

  private static void connectAndEnd(Fixture fixture, int from, int to) throws Exception {
    for (int round = from; round < to; round++) {
      Pair pair = fixture.connect(round / 5 % 2 == 0 ? Side.INITIATOR : Side.ACCEPTOR);
      Connection near = pair.near();
      Connection far = pair.far();
      assertEquals(0, near.tryRead(ByteBuffer.allocate(1)), "read in round " + round);
      assertEquals(0, far.tryRead(ByteBuffer.allocate(1)), "read in round " + round);
      new Payload(round).send(near, 500 + 97 * round);
      new Payload(round + to).send(far, 300 + 89 * round);
      Payload atFar = new Payload(round);
      Payload atNear = new Payload(round + to);
      atFar.receive(far, 200);
      atNear.receive(near, 200);
      switch (round % 5) {
        case 0 -> {
          near.shutdownOutput();
          far.shutdownOutput();
          assertEquals(500 + 97L * round, atFar.receiveAll(far));
          assertEquals(300 + 89L * round, atNear.receiveAll(near));
        }
        case 1 -> near.abort();
        case 2 -> far.abort();
        case 3 -> far.shutdownOutput();
        default -> {}
      }
      near.close();
      far.close();
    }
  }
}
