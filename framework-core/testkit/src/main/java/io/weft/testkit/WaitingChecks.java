package io.weft.testkit;

import static io.weft.testkit.Payload.MIB;
import static io.weft.testkit.TestThread.ThreadKind.PLATFORM;
import static io.weft.testkit.TestThread.ThreadKind.VIRTUAL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.testkit.Fixture.Pair;
import io.weft.testkit.TestThread.ThreadKind;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Tests that a blocked call sleeps, and ends on a timeout, an interrupt or a close. */
interface WaitingChecks {
  Duration BRIEFLY = Duration.ofMillis(40);

  /** Writes until the path is full. The position of the flood tells how much was taken. */
  static ByteBuffer saturate(Connection connection) {
    ByteBuffer flood = Payload.flood();
    connection.setWriteTimeout(BRIEFLY);
    assertThrows(SocketTimeoutException.class, () -> connection.write(flood), "back-pressure");
    connection.setWriteTimeout(Duration.ZERO);
    return flood;
  }

  @EnumTest
  default void backPressureTimesOutAWriteThatCanThenGoOn(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    TestThread.start(kind, () -> assertResumes(pair, saturate(pair.near()))).join();
  }

  @Test
  default void aFullDirectionStallsNeitherTheOtherNorOtherConnections(Fixture fixture)
      throws Exception {
    Pair full = fixture.connect();
    saturate(full.near());
    TestThread writer = TestThread.blocked(PLATFORM, () -> full.near().write(Payload.flood()));
    Payload.assertDelivers(full.far(), full.near());
    Pair other = fixture.connect();
    Payload.assertDelivers(other.near(), other.far());
    full.near().abort();
    writer.failure(ClosedChannelException.class);
  }

  @EnumTest
  default void aReadTimesOutAndTheConnectionStaysUsable(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer dst = ByteBuffer.allocate(10);
    pair.far().setReadTimeout(BRIEFLY);
    long start = System.nanoTime();
    TestThread.start(kind, () -> pair.far().read(dst)).failure(SocketTimeoutException.class);
    assertTrue(System.nanoTime() - start >= BRIEFLY.toNanos(), "it timed out early");
    assertEquals(0, dst.position());

    pair.far().setReadTimeout(Duration.ZERO);
    TestThread reader = TestThread.blocked(kind, () -> new Payload(1).receive(pair.far(), 10));
    new Payload(1).send(pair.near(), 10);
    reader.join();
  }

  @EnumTest
  default void anInterruptEndsAReadAndTheConnectionStaysUsable(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    interrupt(kind, () -> pair.far().read(ByteBuffer.allocate(1)));
    Payload.assertDelivers(pair.near(), pair.far());
    Payload.assertDelivers(pair.far(), pair.near());
  }

  @EnumTest
  default void anInterruptEndsAWriteThatCanThenGoOn(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer flood = Payload.flood();
    interrupt(kind, () -> pair.near().write(flood));
    assertResumes(pair, flood);
  }

  /** A channel of the JDK may close itself when an interrupted thread uses it. */
  @EnumTest
  default void anInterruptBeforeTheCallBreaksNothing(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer flood = Payload.flood();
    TestThread.start(
            kind,
            () -> {
              Thread.currentThread().interrupt();
              assertInterrupted(() -> pair.near().read(ByteBuffer.allocate(1)));
              assertInterrupted(() -> pair.near().write(flood));
            })
        .join();
    Payload.assertDelivers(pair.far(), pair.near());
    assertResumes(pair, flood);
  }

  @EnumTest
  default void closeWakesABlockedReadAndThoseWaitingTheirTurn(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    TestThread first = TestThread.blocked(kind, () -> pair.near().read(ByteBuffer.allocate(1)));
    TestThread second = TestThread.blocked(kind, () -> pair.near().read(ByteBuffer.allocate(1)));
    TestThread peer =
        TestThread.blocked(kind, () -> assertEquals(0, new Payload(0).receiveAll(pair.far())));
    pair.near().close();
    first.failure(ClosedChannelException.class);
    second.failure(ClosedChannelException.class);
    peer.join();
  }

  /** If a blocked read held its carrier, the virtual thread that writes would never run. */
  @Test
  default void blockedVirtualThreadsLeaveTheirCarriersFree(Fixture fixture) throws Exception {
    List<Connection> writers = new ArrayList<>();
    List<TestThread> readers = new ArrayList<>();
    for (int i = 0; i <= Runtime.getRuntime().availableProcessors(); i++) {
      Pair pair = fixture.connect();
      writers.add(pair.near());
      readers.add(TestThread.blocked(VIRTUAL, () -> new Payload(1).receive(pair.far(), 10)));
    }
    for (Connection writer : writers) {
      TestThread.start(VIRTUAL, () -> new Payload(1).send(writer, 10)).join();
    }
    for (TestThread reader : readers) {
      reader.join();
    }
  }

  private static void interrupt(ThreadKind kind, Executable call) throws Exception {
    TestThread task = TestThread.blocked(kind, () -> assertInterrupted(call));
    task.interrupt();
    task.join();
  }

  private static void assertInterrupted(Executable call) {
    assertThrowsExactly(InterruptedIOException.class, call);
    assertTrue(Thread.currentThread().isInterrupted(), "the thread is still marked interrupted");
  }

  /** Writes on from where a write of the flood stopped. No byte may be missing or come twice. */
  private static void assertResumes(Pair pair, ByteBuffer flood) throws Exception {
    int total = Math.min(flood.position() + MIB, flood.limit());
    TestThread reader =
        TestThread.start(() -> assertEquals(total, new Payload(0).receiveAll(pair.far())));
    TestThread writer =
        TestThread.start(
            () -> {
              pair.near().write(flood.limit(total));
              pair.near().shutdownOutput();
            });
    reader.join();
    writer.join();
  }
}
