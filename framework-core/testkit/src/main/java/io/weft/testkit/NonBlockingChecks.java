package io.weft.testkit;

import static io.weft.testkit.Payload.MIB;
import static io.weft.testkit.TestThread.ThreadKind.PLATFORM;
import static io.weft.testkit.TestThread.ThreadKind.VIRTUAL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Poller;
import io.weft.testkit.Fixture.Pair;
import io.weft.testkit.TestThread.ThreadKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

/** Tests the calls that return a future, and those that a {@link Poller} drives. */
interface NonBlockingChecks {
  @Test
  default void asyncCallsRunInTheOrderOfAsking(Fixture fixture) throws Exception {
    Listener listener = fixture.listen(fixture.server());
    CompletableFuture<Connection> accepted = listener.acceptAsync();
    String server = fixture.targetFor(fixture.server(), listener);
    Connection near =
        fixture.adopt(fixture.client().connectAsync(server, listener.service()).get());
    Connection far = fixture.adopt(accepted.get());

    ByteBuffer head = ByteBuffer.allocate(50);
    List<CompletableFuture<Integer>> reads = new ArrayList<>();
    for (int i = 0; i < head.capacity(); i++) {
      reads.add(far.readAsync(head.slice(i, 1)));
    }
    Payload out = new Payload(1);
    int[] sizes = {1, 7, MIB, 3, 70_000, 1, 300_000, 9};
    List<CompletableFuture<Integer>> writes = new ArrayList<>();
    for (int size : sizes) {
      writes.add(near.writeAsync(out.next(size)));
    }

    for (CompletableFuture<Integer> read : reads) {
      assertEquals(1, read.get());
    }
    Payload in = new Payload(1);
    in.check(head);
    in.receive(far, (int) (out.position() - in.position()));
    for (int i = 0; i < sizes.length; i++) {
      assertEquals(sizes[i], writes.get(i).get());
    }
    near.shutdownOutput();
    assertEquals(-1, far.readAsync(head).get());
  }

  @Test
  default void cancellingAFutureDoesNotStopItsRead(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer dst = ByteBuffer.allocate(2);
    assertTrue(pair.far().readAsync(dst.slice(0, 1)).cancel(true));
    CompletableFuture<Integer> second = pair.far().readAsync(dst.slice(1, 1));
    new Payload(1).send(pair.near(), 2);
    assertEquals(1, second.get());
    new Payload(1).check(dst);
  }

  @Test
  default void closeFailsPendingAsyncCalls(Fixture fixture) throws Exception {
    Connection near = fixture.connect().near();
    List<CompletableFuture<Integer>> calls =
        List.of(
            near.readAsync(ByteBuffer.allocate(1)),
            near.readAsync(ByteBuffer.allocate(1)),
            near.writeAsync(Payload.flood()),
            near.writeAsync(ByteBuffer.allocate(1)));
    near.close();
    for (CompletableFuture<Integer> call : calls) {
      Throwable cause = assertThrows(ExecutionException.class, call::get).getCause();
      assertInstanceOf(ClosedChannelException.class, cause);
    }
  }

  @Test
  default void tryCallsReturnZeroWhereTheOthersWouldBlock(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    assertEquals(0, pair.far().tryRead(ByteBuffer.allocate(1)));
    assertTrue(pair.near().tryFlush());
    ByteBuffer flood = Payload.flood();
    int taken = 0;
    for (int count; (count = pair.near().tryWrite(flood)) > 0; ) {
      taken += count;
    }
    assertEquals(taken, flood.position());
    assertTrue(flood.hasRemaining(), "back-pressure");

    pair.near().tryShutdownOutput();
    TestThread reader =
        TestThread.start(
            () -> assertEquals(flood.position(), new Payload(0).receiveAll(pair.far())));
    Eventually.holds(pair.near()::tryFlush, () -> "tryFlush still holds bytes back");
    reader.join();
  }

  @EnumTest
  default void oneThreadDrivesBothEndsThroughAPoller(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    try (Poller<PolledTransfer> poller = fixture.client().newPoller()) {
      PolledTransfer near = new PolledTransfer(pair.near(), 0, 1, poller);
      PolledTransfer far = new PolledTransfer(pair.far(), 1, 0, poller);
      TestThread.start(
              kind,
              () -> {
                while (!near.done() || !far.done()) {
                  poller.poll(Duration.ofDays(1), PolledTransfer::serve);
                }
              })
          .join();
    }
  }

  /** What a layer has taken in but not yet handed up shows on no descriptor. */
  @Test
  default void aSleepingPollerReportsEveryByteAndTheEnd(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    try (Poller<Connection> poller = fixture.server().newPoller()) {
      poller.register(pair.far(), pair.far());
      Payload in = new Payload(1);
      TestThread reader = TestThread.blocked(PLATFORM, () -> pollBytes(poller, in, 100));
      new Payload(1).send(pair.near(), 100);
      reader.join();

      reader = TestThread.blocked(VIRTUAL, () -> assertEquals(-1, pollByte(poller, in)));
      pair.near().shutdownOutput();
      reader.join();
    }
  }

  @Test
  default void aSleepingPollerReportsABreak(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    try (Poller<Connection> poller = fixture.server().newPoller()) {
      poller.register(pair.far(), pair.far());
      TestThread reader = TestThread.blocked(PLATFORM, () -> pollByte(poller, new Payload(0)));
      pair.near().abort();
      reader.failure(IOException.class);
    }
  }

  private static void pollBytes(Poller<Connection> poller, Payload in, int size)
      throws IOException {
    while (in.position() < size) {
      assertEquals(1, pollByte(poller, in));
    }
  }

  /** Reads and checks one byte, only when the poller says so. Returns what the read returned. */
  private static int pollByte(Poller<Connection> poller, Payload in) throws IOException {
    ByteBuffer one = ByteBuffer.allocate(1);
    int[] count = {0};
    while (count[0] == 0) {
      poller.poll(
          Duration.ofDays(1), (end, readable, _) -> count[0] = readable ? end.tryRead(one) : 0);
    }
    in.check(one.flip());
    return count[0];
  }
}
