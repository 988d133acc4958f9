package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.testkit.Rig.Pair;
import io.weft.testkit.Rig.Side;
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

/** A broken connection throws, and never looks like a clean end. */
interface FailureChecks {
  @ParameterizedTest
  @EnumSource
  default void abortIsNotEndOfStream(Side side, Rig rig) throws Exception {
    Pair pair = rig.connect(side);
    new Payload(1).send(pair.near(), 5000);
    pair.near().abort();
    assertFalse(pair.near().isOpen());
    assertBroken(Task.start(() -> new Payload(1).receiveAll(pair.far())));
    assertThrows(IOException.class, () -> pair.far().read(ByteBuffer.allocate(1)));
  }

  @ParameterizedTest
  @EnumSource
  default void abortFailsThePeersBlockedReadAndWrite(Task.Kind kind, Rig rig) throws Exception {
    Pair pair = rig.connect();
    Task reader = Task.blocked(kind, () -> pair.far().read(ByteBuffer.allocate(1)));
    Task writer = Task.blocked(kind, () -> pair.far().write(Payload.flood()));
    pair.near().abort();
    assertBroken(reader);
    assertBroken(writer);
  }

  /** A kernel reports a reset once, and after that a plain end. */
  @Test
  default void abortIsNotEndOfStreamThoughAWriteNoticedItFirst(Rig rig) throws Exception {
    Pair pair = rig.connect();
    pair.near().abort();
    assertBroken(Task.start(() -> pair.far().write(Payload.flood())));
    assertBroken(Task.start(() -> pair.far().read(ByteBuffer.allocate(1))));
  }

  @ParameterizedTest
  @EnumSource
  default void writingToAClosedPeerFailsInTheEnd(Side side, Rig rig) throws Exception {
    Pair pair = rig.connect(side);
    Payload.cross(pair.near(), pair.far());
    pair.far().close();
    assertBroken(Task.start(() -> pair.near().write(Payload.flood())));
  }

  @Test
  default void aBlockedWriteFailsWhenThePeerCloses(Rig rig) throws Exception {
    Pair pair = rig.connect();
    Task writer = Task.blocked(Task.Kind.PLATFORM, () -> pair.near().write(Payload.flood()));
    pair.far().close();
    assertBroken(writer);
  }

  @ParameterizedTest
  @EnumSource
  default void closeThatCutsAWriteShortIsAnErrorAtBothEnds(Task.Kind kind, Rig rig)
      throws Exception {
    Pair pair = rig.connect();
    Task writer = Task.blocked(kind, () -> pair.near().write(Payload.flood()));
    Payload in = new Payload(0);
    in.receive(pair.far(), 1);
    pair.near().close();
    writer.failure(ClosedChannelException.class);
    assertBroken(Task.start(() -> in.receiveAll(pair.far())));
  }

  @Test
  default void killingThePeerFailsBlockedCallsAndLeavesNoFile(Rig rig, @TempDir Path folder)
      throws Exception {
    Listener listener = rig.listen(rig.server());
    List<Task> calls = new ArrayList<>();
    Set<Path> files;
    try (PeerJvm victim = PeerJvm.start(rig, Victim.class, folder, listener)) {
      for (Task.Kind kind : Task.Kind.values()) {
        Connection in = rig.adopt(victim.accept());
        Connection out = rig.adopt(victim.accept());
        calls.add(Task.blocked(kind, () -> in.read(ByteBuffer.allocate(1))));
        calls.add(Task.blocked(kind, () -> out.write(Payload.flood())));
      }
      files = ResourceSnapshot.sharedMemoryFiles(victim.pid());
    }
    for (Task call : calls) {
      assertBroken(call);
    }
    assertEquals(List.of(), files.stream().filter(Files::exists).toList(), "files left behind");
    Pair next = rig.connect();
    Payload.cross(next.near(), next.far());
  }

  /** The error must not say that the caller may try again, or that this end was closed. */
  private static void assertBroken(Task call) throws InterruptedException {
    IOException error = call.failure(IOException.class);
    assertFalse(
        error instanceof InterruptedIOException || error instanceof ClosedChannelException,
        () -> "a broken connection threw " + error);
  }
}
