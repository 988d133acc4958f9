package io.weft.testkit;

import static io.weft.testkit.Payload.MIB;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.testkit.ContractFixture.Pair;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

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

  @ParameterizedTest
  @EnumSource
  default void backPressureTimesOutAWriteThatCanThenGoOn(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    BackgroundCall.start(kind, () -> assertResumes(pair, saturate(pair.near()))).join();
  }

  @Test
  default void aFullDirectionStallsNeitherTheOtherNorOtherConnections(ContractFixture fixture)
      throws Exception {
    Pair full = fixture.connect();
    saturate(full.near());
    BackgroundCall writer =
        BackgroundCall.blocked(
            BackgroundCall.Kind.PLATFORM, () -> full.near().write(Payload.flood()));
    Payload.assertDelivers(full.far(), full.near());
    Pair other = fixture.connect();
    Payload.assertDelivers(other.near(), other.far());
    full.near().abort();
    writer.failure(ClosedChannelException.class);
  }

  @ParameterizedTest
  @EnumSource
  default void aReadTimesOutAndTheConnectionStaysUsable(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer dst = ByteBuffer.allocate(10);
    pair.far().setReadTimeout(BRIEFLY);
    long start = System.nanoTime();
    BackgroundCall.start(kind, () -> pair.far().read(dst)).failure(SocketTimeoutException.class);
    assertTrue(System.nanoTime() - start >= BRIEFLY.toNanos(), "it timed out early");
    assertEquals(0, dst.position());

    pair.far().setReadTimeout(Duration.ZERO);
    BackgroundCall reader =
        BackgroundCall.blocked(kind, () -> new Payload(1).receive(pair.far(), 10));
    new Payload(1).send(pair.near(), 10);
    reader.join();
  }

  @ParameterizedTest
  @EnumSource
  default void anInterruptEndsAReadAndTheConnectionStaysUsable(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    interrupt(kind, () -> pair.far().read(ByteBuffer.allocate(1)));
    Payload.assertDelivers(pair.near(), pair.far());
    Payload.assertDelivers(pair.far(), pair.near());
  }

  @ParameterizedTest
  @EnumSource
  default void anInterruptEndsAWriteThatCanThenGoOn(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer flood = Payload.flood();
    interrupt(kind, () -> pair.near().write(flood));
    assertResumes(pair, flood);
  }

  /** A channel of the JDK may close itself when an interrupted thread uses it. */
  @ParameterizedTest
  @EnumSource
  default void anInterruptBeforeTheCallBreaksNothing(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    ByteBuffer flood = Payload.flood();
    BackgroundCall.start(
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

  @ParameterizedTest
  @EnumSource
  default void closeWakesABlockedReadAndThoseWaitingTheirTurn(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    BackgroundCall first =
        BackgroundCall.blocked(kind, () -> pair.near().read(ByteBuffer.allocate(1)));
    BackgroundCall second =
        BackgroundCall.blocked(kind, () -> pair.near().read(ByteBuffer.allocate(1)));
    BackgroundCall peer =
        BackgroundCall.blocked(kind, () -> assertEquals(0, new Payload(0).receiveAll(pair.far())));
    pair.near().close();
    first.failure(ClosedChannelException.class);
    second.failure(ClosedChannelException.class);
    peer.join();
  }

  /** If a blocked read held its carrier, the virtual thread that writes would never run. */
  @Test
  default void blockedVirtualThreadsLeaveTheirCarriersFree(ContractFixture fixture)
      throws Exception {
    List<Connection> writers = new ArrayList<>();
    List<BackgroundCall> readers = new ArrayList<>();
    for (int i = 0; i <= Runtime.getRuntime().availableProcessors(); i++) {
      Pair pair = fixture.connect();
      writers.add(pair.near());
      readers.add(
          BackgroundCall.blocked(
              BackgroundCall.Kind.VIRTUAL, () -> new Payload(1).receive(pair.far(), 10)));
    }
    for (Connection writer : writers) {
      BackgroundCall.start(BackgroundCall.Kind.VIRTUAL, () -> new Payload(1).send(writer, 10))
          .join();
    }
    for (BackgroundCall reader : readers) {
      reader.join();
    }
  }

  private static void interrupt(BackgroundCall.Kind kind, Executable call) throws Exception {
    BackgroundCall task = BackgroundCall.blocked(kind, () -> assertInterrupted(call));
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
    BackgroundCall reader =
        BackgroundCall.start(() -> assertEquals(total, new Payload(0).receiveAll(pair.far())));
    BackgroundCall writer =
        BackgroundCall.start(
            () -> {
              pair.near().write(flood.limit(total));
              pair.near().shutdownOutput();
            });
    reader.join();
    writer.join();
  }
}
