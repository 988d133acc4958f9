package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Ticket;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class RelayingTest extends RendezvousFixture {
  private BlockingLink a;
  private BlockingLink b;

  private TestClient offer(int token) throws IOException {
    return offer(invite("*"), token);
  }

  private void pair() throws IOException {
    start();
    List<TestClient> ends = relay(invite("*"), invite("*"), 0);
    a = ends.getFirst().link;
    b = ends.getLast().link;
  }

  @Test
  void aHalfCloseCrossesAndTheReplyStillArrives() throws Exception {
    pair();
    byte[] request = random(3 << 20);
    byte[] reply = random(100_001);
    Future<byte[]> received = threads.submit(() -> readAll(b));
    a.write(ByteBuffer.wrap(request), TestClient.soon());
    a.closeWrite(TestClient.soon(), BlockingLink.NO_TIMEOUT);
    assertArrayEquals(request, received.get());
    b.write(ByteBuffer.wrap(reply), TestClient.soon());
    b.finish();
    assertArrayEquals(reply, readAll(a));
    assertEquals(
        new Rendezvous.Counters(0, 0, 1, request.length + reply.length, 0), server.counters());
  }

  @Test
  void onlyEqualTokensAreJoined() throws IOException {
    start();
    List<TestClient> ends = List.of(offer(0), offer(1), offer(0), offer(1));
    for (int i = 0; i < 4; i++) {
      ends.get(i).expect(RelayJoined.class);
      ends.get(i).send(new Unknown(100 + i));
    }
    for (int i = 0; i < 4; i++) {
      assertEquals(new Unknown(100 + (i ^ 2)), ends.get(i).receive());
    }
  }

  @Test
  void anAbortIsNotACleanEnd() throws IOException {
    pair();
    a.close();
    assertBreaks(() -> readAll(b));
  }

  @Test
  void anAbortReachesAWriterAlthoughBothDirectionsAreFull() throws IOException {
    pair();
    fill(a);
    fill(b);
    a.close();
    assertBreaks(() -> b.write(ByteBuffer.allocate(64 << 20), TestClient.soon()));
  }

  @Test
  void aReaderThatPausesHoldsBackTheWriterAndNothingElse() throws Exception {
    pair();
    long written = fill(a);
    TestClient node = join("a");
    node.expectNothing();
    Future<byte[]> received = threads.submit(() -> readAll(b));
    a.closeWrite(TestClient.soon(), BlockingLink.NO_TIMEOUT);
    assertEquals(written, received.get().length);
  }

  @Test
  void whatAClosedEndWroteArrivesAlthoughTheOtherKeepsWriting() throws Exception {
    pair();
    byte[] sent = random(30_000);
    a.write(ByteBuffer.wrap(sent), TestClient.soon());
    a.closeWrite(TestClient.soon(), BlockingLink.NO_TIMEOUT);
    a.close();
    // More than all buffers hold, so it ends only once the relay has given up on this direction.
    assertBreaks(() -> b.write(ByteBuffer.allocate(64 << 20), TestClient.soon()));
    assertArrayEquals(sent, readAll(b));
  }

  @Test
  void whatTheRelayStillHoldsSurvivesAFailureOfTheOtherDirection() throws Exception {
    pair();
    byte[] sent = random(512 << 10);
    a.write(ByteBuffer.wrap(sent), TestClient.soon());
    a.closeWrite(TestClient.soon(), BlockingLink.NO_TIMEOUT);
    await(() -> server.counters().relayedBytes() == sent.length);
    a.close();
    b.write(ByteBuffer.allocate(6 << 20), TestClient.soon());
    assertArrayEquals(sent, readAll(b));
  }

  @Test
  void closingTheRendezvousBreaksBothEnds() throws IOException {
    pair();
    fill(a);
    server.close();
    assertBreaks(() -> readAll(a));
    assertBreaks(() -> readAll(b));
  }

  @Test
  void anEndThatWaitsInVainIsTold() throws IOException {
    relayWait = BRIEF;
    start();
    offer(1).expectRefusal(naming("relay-wait", "1000ms"));
  }

  @Test
  void aJoinedLinkOutlivesTheWaitForItsSecondEnd() throws IOException {
    relayWait = Duration.ofSeconds(4);
    pair();
    offer(2).expectRefusal("did not reach");
    for (BlockingLink end : List.of(a, b)) {
      end.write(ByteBuffer.wrap(random(10)), TestClient.soon());
      end.closeWrite(TestClient.soon(), BlockingLink.NO_TIMEOUT);
    }
    assertArrayEquals(random(10), readAll(a));
    assertArrayEquals(random(10), readAll(b));
  }

  @Test
  void aFullRelayRefusesUntilALinkEnds() throws IOException {
    relayedLinks = 1;
    relayWait = BRIEF.multipliedBy(4);
    pair();
    offer(2).expectRefusal(naming("relayed-links", "1"));
    a.finish();
    b.finish();
    Deadline deadline = TestClient.soon();
    while (offer(3).expect(Refused.class).reason().contains("no room")) {
      assertFalse(deadline.expired(), "the link's place was never freed");
    }
  }

  /** Writes until nothing more is taken, and returns how much was. */
  static long fill(BlockingLink link) {
    ByteBuffer plenty = ByteBuffer.allocate(96 << 20);
    assertThrows(
        SocketTimeoutException.class, () -> link.write(plenty, TestClient.soon(), 500_000_000));
    return plenty.position();
  }

  static byte[] random(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  static byte[] readAll(BlockingLink link) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    ByteBuffer buffer = ByteBuffer.allocate(1 << 16);
    for (int count; (count = link.read(buffer.clear(), TestClient.soon())) >= 0; ) {
      all.write(buffer.array(), 0, count);
    }
    return all.toByteArray();
  }

  @Test
  void aLinkEndsWithTheTicketOfEitherEnd() throws IOException {
    start();
    Ticket brief = GRID.invite("lyon", "*", BRIEF.multipliedBy(4), List.of());
    for (TestClient end : relay(invite("*"), brief, 1)) {
      assertBreaks(end::receive);
    }
  }
}
