package io.weft.testkit;

import static io.weft.testkit.TestThread.ThreadKind.PLATFORM;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.testkit.Fixture.Pair;
import io.weft.testkit.Fixture.Side;
import io.weft.testkit.TestThread.ThreadKind;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests that a broken connection throws, and never looks like a clean end. */
interface FailureChecks {
  @EnumTest
  default void abortIsNotEndOfStream(Side side, Fixture fixture) throws Exception {
    Pair pair = fixture.connect(side);
    new Payload(1).send(pair.near(), 5000);
    pair.near().abort();
    assertFalse(pair.near().isOpen());
    assertBroken(TestThread.start(() -> new Payload(1).receiveAll(pair.far())));
    assertThrows(IOException.class, () -> pair.far().read(ByteBuffer.allocate(1)));
  }

  @EnumTest
  default void abortFailsThePeersBlockedReadAndWrite(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    TestThread reader = TestThread.blocked(kind, () -> pair.far().read(ByteBuffer.allocate(1)));
    TestThread writer = TestThread.blocked(kind, () -> pair.far().write(Payload.flood()));
    pair.near().abort();
    assertBroken(reader);
    assertBroken(writer);
  }

  /** A kernel reports a reset once, and after that a plain end. */
  @Test
  default void abortIsNotEndOfStreamThoughAWriteNoticedItFirst(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    pair.near().abort();
    assertBroken(TestThread.start(() -> pair.far().write(Payload.flood())));
    assertBroken(TestThread.start(() -> pair.far().read(ByteBuffer.allocate(1))));
  }

  @EnumTest
  default void writingToAClosedPeerFailsInTheEnd(Side side, Fixture fixture) throws Exception {
    Pair pair = fixture.connect(side);
    Payload.assertDelivers(pair.near(), pair.far());
    pair.far().close();
    assertBroken(TestThread.start(() -> pair.near().write(Payload.flood())));
  }

  @Test
  default void aBlockedWriteFailsWhenThePeerCloses(Fixture fixture) throws Exception {
    Pair pair = fixture.connect();
    TestThread writer = TestThread.blocked(PLATFORM, () -> pair.near().write(Payload.flood()));
    pair.far().close();
    assertBroken(writer);
  }

  @EnumTest
  default void closeThatCutsAWriteShortIsAnErrorAtBothEnds(ThreadKind kind, Fixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    TestThread writer = TestThread.blocked(kind, () -> pair.near().write(Payload.flood()));
    Payload in = new Payload(0);
    in.receive(pair.far(), 1);
    pair.near().close();
    writer.failure(ClosedChannelException.class);
    assertBroken(TestThread.start(() -> in.receiveAll(pair.far())));
  }

  @Test
  default void killingThePeerFailsBlockedCallsAndLeavesNoFile(Fixture fixture, @TempDir Path folder)
      throws Exception {
    Listener listener = fixture.listen(fixture.server());
    List<TestThread> calls = new ArrayList<>();
    Set<Path> files;
    try (PeerJvm peer = new PeerJvm(fixture, KilledPeer.class, folder, listener)) {
      for (ThreadKind kind : ThreadKind.values()) {
        Connection in = fixture.adopt(peer.accept());
        Connection out = fixture.adopt(peer.accept());
        calls.add(TestThread.blocked(kind, () -> in.read(ByteBuffer.allocate(1))));
        calls.add(TestThread.blocked(kind, () -> out.write(Payload.flood())));
      }
      files = ResourceSnapshot.sharedMemoryFiles(peer.pid());
    }
    for (TestThread call : calls) {
      assertBroken(call);
    }
    assertEquals(List.of(), files.stream().filter(Files::exists).toList(), "files left behind");
    Pair next = fixture.connect();
    Payload.assertDelivers(next.near(), next.far());
  }

  /** The error must not say that the caller may try again, or that this end was closed. */
  private static void assertBroken(TestThread call) throws InterruptedException {
    IOException error = call.failure(IOException.class);
    assertFalse(
        error instanceof InterruptedIOException || error instanceof ClosedChannelException,
        () -> "a broken connection threw " + error);
  }
}
