package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.testkit.ContractFixture.Pair;
import io.weft.testkit.ContractFixture.Side;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests that a broken connection throws, and never looks like a clean end. */
interface FailureChecks {
  @ParameterizedTest
  @EnumSource
  default void abortIsNotEndOfStream(Side side, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect(side);
    new Payload(1).send(pair.near(), 5000);
    pair.near().abort();
    assertFalse(pair.near().isOpen());
    assertBroken(BackgroundCall.start(() -> new Payload(1).receiveAll(pair.far())));
    assertThrows(IOException.class, () -> pair.far().read(ByteBuffer.allocate(1)));
  }

  @ParameterizedTest
  @EnumSource
  default void abortFailsThePeersBlockedReadAndWrite(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    BackgroundCall reader =
        BackgroundCall.blocked(kind, () -> pair.far().read(ByteBuffer.allocate(1)));
    BackgroundCall writer = BackgroundCall.blocked(kind, () -> pair.far().write(Payload.flood()));
    pair.near().abort();
    assertBroken(reader);
    assertBroken(writer);
  }

  /** A kernel reports a reset once, and after that a plain end. */
  @Test
  default void abortIsNotEndOfStreamThoughAWriteNoticedItFirst(ContractFixture fixture)
      throws Exception {
    Pair pair = fixture.connect();
    pair.near().abort();
    assertBroken(BackgroundCall.start(() -> pair.far().write(Payload.flood())));
    assertBroken(BackgroundCall.start(() -> pair.far().read(ByteBuffer.allocate(1))));
  }

  @ParameterizedTest
  @EnumSource
  default void writingToAClosedPeerFailsInTheEnd(Side side, ContractFixture fixture)
      throws Exception {
    Pair pair = fixture.connect(side);
    Payload.assertDelivers(pair.near(), pair.far());
    pair.far().close();
    assertBroken(BackgroundCall.start(() -> pair.near().write(Payload.flood())));
  }

  @Test
  default void aBlockedWriteFailsWhenThePeerCloses(ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    BackgroundCall writer =
        BackgroundCall.blocked(
            BackgroundCall.Kind.PLATFORM, () -> pair.near().write(Payload.flood()));
    pair.far().close();
    assertBroken(writer);
  }

  @ParameterizedTest
  @EnumSource
  default void closeThatCutsAWriteShortIsAnErrorAtBothEnds(
      BackgroundCall.Kind kind, ContractFixture fixture) throws Exception {
    Pair pair = fixture.connect();
    BackgroundCall writer = BackgroundCall.blocked(kind, () -> pair.near().write(Payload.flood()));
    Payload in = new Payload(0);
    in.receive(pair.far(), 1);
    pair.near().close();
    writer.failure(ClosedChannelException.class);
    assertBroken(BackgroundCall.start(() -> in.receiveAll(pair.far())));
  }

  @Test
  default void killingThePeerFailsBlockedCallsAndLeavesNoFile(
      ContractFixture fixture, @TempDir Path folder) throws Exception {
    Listener listener = fixture.listen(fixture.server());
    List<BackgroundCall> calls = new ArrayList<>();
    Set<Path> files;
    try (PeerJvm peer = PeerJvm.start(fixture, KilledPeer.class, folder, listener)) {
      for (BackgroundCall.Kind kind : BackgroundCall.Kind.values()) {
        Connection in = fixture.adopt(peer.accept());
        Connection out = fixture.adopt(peer.accept());
        calls.add(BackgroundCall.blocked(kind, () -> in.read(ByteBuffer.allocate(1))));
        calls.add(BackgroundCall.blocked(kind, () -> out.write(Payload.flood())));
      }
      files = ResourceSnapshot.sharedMemoryFiles(peer.pid());
    }
    for (BackgroundCall call : calls) {
      assertBroken(call);
    }
    assertEquals(List.of(), files.stream().filter(Files::exists).toList(), "files left behind");
    Pair next = fixture.connect();
    Payload.assertDelivers(next.near(), next.far());
  }

  /** The error must not say that the caller may try again, or that this end was closed. */
  private static void assertBroken(BackgroundCall call) throws InterruptedException {
    IOException error = call.failure(IOException.class);
    assertFalse(
        error instanceof InterruptedIOException || error instanceof ClosedChannelException,
        () -> "a broken connection threw " + error);
  }
}
