package io.weft.testkit;

import static io.weft.testkit.Payload.KIB;
import static io.weft.testkit.Payload.MIB;
import static io.weft.testkit.TestThread.ThreadKind.PLATFORM;
import static io.weft.testkit.TestThread.ThreadKind.VIRTUAL;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.testkit.Fixture.Pair;
import io.weft.testkit.Fixture.Side;
import io.weft.testkit.TestThread.ThreadKind;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests that bytes arrive whole and in order, however they are written and read. */
interface TransferChecks {
  @Test
  default void eachEndKnowsItsPeerAndService(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    assertEquals(fixture.seenAs("server.local"), pair.near().peer());
    assertEquals(fixture.seenAs("client.local"), pair.far().peer());
    assertTrue(pair.near().service().startsWith("contract"), pair.near().service());
    assertEquals(pair.near().service(), pair.far().service());
    assertEquals(pair.near().controlAssembly(), pair.far().controlAssembly());
    assertFalse(pair.near().peerChain().isEmpty());
    assertFalse(pair.far().peerChain().isEmpty());
    assertEquals(List.of(), pair.near().losers());
  }

  /** Nothing follows a write until it is answered, so a byte that a layer holds back is missed. */
  @EnumTest
  default void sizesAroundEachBoundaryArriveWithoutAFlush(ThreadKind kind, Fixture fixture)
      throws Exception {
    int[] sizes =
        IntStream.of(8, 64, 16 * KIB, 32 * KIB, 64 * KIB, 256 * KIB, MIB)
            .flatMap(size -> IntStream.of(size - 8, size - 1, size, size + 1))
            .toArray();
    Pair pair = fixture.connect();
    TestThread echo =
        TestThread.start(
            kind,
            () -> {
              for (int size : sizes) {
                new Payload(size).receive(pair.far(), size);
                new Payload(size + 1).send(pair.far(), size);
              }
            });
    TestThread.start(
            kind,
            () -> {
              for (int size : sizes) {
                new Payload(size).send(pair.near(), size);
                new Payload(size + 1).receive(pair.near(), size);
              }
            })
        .join();
    echo.join();
  }

  @Test
  default void oneByteReadsAndWritesLoseNothing(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    TestThread writer =
        TestThread.start(
            () -> {
              Payload out = new Payload(1);
              out.send(pair.near(), 70_000);
              for (int i = 0; i < 1000; i++) {
                out.send(pair.near(), 1);
              }
              pair.near().shutdownOutput();
            });
    Payload in = new Payload(1);
    ByteBuffer one = ByteBuffer.allocate(1);
    while (in.readOnce(pair.far(), one)) {
      one.clear();
    }
    assertEquals(71_000, in.position());
    writer.join();
  }

  @Test
  default void emptyBuffersNeitherBlockNorEndTheStream(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    assertEquals(0, pair.near().write(ByteBuffer.allocate(0)));
    assertEquals(0, pair.far().read(ByteBuffer.allocate(0)));
    assertEquals(0, pair.far().inputStream().read(new byte[1], 0, 0));
    Payload.assertDelivers(pair.near(), pair.far());
  }

  @EnumTest
  default void onlyTheBytesBetweenPositionAndLimitAreUsed(BufferKind kind, Fixture fixture)
      throws Exception {
    int margin = 7;
    int[] sizes = {5, 3000, 300_000};
    Pair pair = fixture.connect();
    TestThread writer =
        TestThread.start(
            () -> {
              Payload out = new Payload(2);
              for (int size : sizes) {
                try (Arena arena = Arena.ofConfined()) {
                  ByteBuffer src = kind.allocate(size + 2 * margin, arena);
                  src.position(margin).limit(margin + size);
                  assertEquals(size, pair.near().write(out.fill(src).asReadOnlyBuffer()));
                  assertEquals(size, pair.near().write(out.fill(src)));
                  assertEquals(margin + size, src.position());
                  assertEquals(margin + size, src.limit());
                }
              }
            });
    Payload in = new Payload(2);
    for (int size : sizes) {
      try (Arena arena = Arena.ofConfined()) {
        ByteBuffer dst = kind.allocate(2 * size + 2 * margin, arena);
        dst.position(margin).limit(margin + 2 * size);
        while (dst.hasRemaining()) {
          assertTrue(in.readOnce(pair.far(), dst));
        }
        dst.clear();
        assertEquals(ByteBuffer.allocate(margin), dst.slice(0, margin), "before the position");
        assertEquals(
            ByteBuffer.allocate(margin), dst.slice(margin + 2 * size, margin), "after the limit");
      }
    }
    writer.join();
  }

  @Test
  default void readingIntoAReadOnlyBufferIsRefusedAndLosesNothing(Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    new Payload(3).send(pair.near(), 10);
    ByteBuffer readOnly = ByteBuffer.allocate(10).asReadOnlyBuffer();
    assertThrows(IllegalArgumentException.class, () -> pair.far().read(readOnly));
    new Payload(3).receive(pair.far(), 10);
  }

  @Test
  default void streamsCarryBytesAndCloseTheConnection(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    byte[] bytes = new Payload(4).next(200_000).array();
    TestThread writer =
        TestThread.start(
            () -> {
              try (OutputStream out = pair.near().outputStream()) {
                out.write(0xFF);
                out.write(bytes, 0, 11);
                out.write(bytes, 11, bytes.length - 11);
              }
            });
    try (InputStream in = pair.far().inputStream()) {
      assertEquals(0xFF, in.read());
      assertArrayEquals(bytes, in.readAllBytes());
      assertEquals(-1, in.read());
    }
    writer.join();
    assertFalse(pair.near().isOpen());
    assertFalse(pair.far().isOpen());
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2, 3})
  default void randomWriteAndReadSizesGiveTheSameStream(int seed, Fixture fixture)
      throws Exception {
    int total = 3 * MIB;
    Pair pair = fixture.connect(seed % 2 == 0 ? Side.INITIATOR : Side.ACCEPTOR);
    TestThread writer =
        TestThread.start(
            () -> {
              var random = new SplittableRandom(seed);
              for (Payload out = new Payload(seed); out.position() < total; ) {
                out.send(pair.near(), Math.min(anySize(random), total - (int) out.position()));
              }
              pair.near().shutdownOutput();
            });
    var random = new SplittableRandom(-seed);
    Payload in = new Payload(seed);
    ByteBuffer dst = ByteBuffer.allocateDirect(MIB);
    while (in.readOnce(pair.far(), dst.limit(anySize(random)))) {
      dst.clear();
    }
    assertEquals(total, in.position());
    writer.join();
  }

  /** Each order of magnitude is as likely as any other. */
  private static int anySize(SplittableRandom random) {
    return 1 + random.nextInt(1 << random.nextInt(19));
  }

  @EnumTest
  default void bothDirectionsCanBeSaturatedAtOnce(ThreadKind kind, Fixture fixture)
      throws Exception {
    int total = 12 * MIB;
    Pair pair = fixture.connect();
    List<TestThread> tasks = new ArrayList<>();
    for (Connection end : List.of(pair.near(), pair.far())) {
      int seed = end.equals(pair.near()) ? 0 : 1;
      tasks.add(TestThread.start(kind, () -> new Payload(seed).send(end, total)));
      tasks.add(TestThread.start(kind, () -> new Payload(1 - seed).receive(end, total)));
    }
    for (TestThread task : tasks) {
      task.join();
    }
  }

  @Test
  default void writesOfSeveralThreadsAreNotInterleaved(Fixture fixture) throws Exception {
    int size = 300_000;
    int writers = 4;
    Pair pair = fixture.connect();
    List<TestThread> tasks = new ArrayList<>();
    for (int i = 0; i < writers; i++) {
      ByteBuffer src = new Payload(i).fill(ByteBuffer.allocate(1 + size).put((byte) i)).clear();
      ThreadKind kind = i % 2 == 0 ? PLATFORM : VIRTUAL;
      tasks.add(TestThread.start(kind, () -> pair.near().write(src)));
    }
    for (int i = 0; i < writers; i++) {
      int seed = pair.far().inputStream().read();
      assertNotEquals(-1, seed);
      new Payload(seed).receive(pair.far(), size);
    }
    for (TestThread task : tasks) {
      task.join();
    }
  }
}
