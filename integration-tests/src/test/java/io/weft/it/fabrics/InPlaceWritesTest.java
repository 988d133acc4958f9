package io.weft.it.fabrics;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * Large writes that are sent from the caller's buffer. A stopped peer shows which way a write took:
 * one that fits the ring returns at once if it is copied, and otherwise waits.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class InPlaceWritesTest {
  static final String[] FABRICS = {"ucx:via=shm", "ucx:via=tcp", "ofi:via=tcp"};
  static final String[] LARGE_RINGS = {
    "ucx:size=16m,via=shm", "ucx:size=16m,via=tcp", "ofi:size=16m,via=tcp"
  };

  /** Fits such a ring, and not a socket's buffers. */
  private static final int BYTES = 6 << 20;

  private final SplittableRandom random = new SplittableRandom(1);
  private Grid grid;
  private Node node;
  private EchoProcess peer;

  @BeforeAll
  void start(@TempDir Path folder) throws IOException {
    grid = Weft.localGrid();
    peer = new EchoProcess(Map.of("WEFT_TICKET", grid.ticket(Grid.SITE)), folder);
    // A worker for each connection, since those that share a UCP endpoint copy.
    Path site =
        Files.writeString(
            folder.resolve("a.xml"), "<site><settings><ucx workers='32'/></settings></site>");
    node = grid.builder(Grid.SITE).name("a").siteFile(site).join();
    peer.join("b");
  }

  @AfterEach
  void resumePeer() throws Exception {
    signal("CONT");
  }

  @AfterAll
  void stop() throws IOException {
    try {
      node.close();
    } finally {
      peer.close();
      grid.close();
    }
  }

  private void signal(String name) throws Exception {
    String pid = "" + peer.handle().pid();
    assertEquals(0, new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start().waitFor());
  }

  private void stopPeer() throws Exception {
    signal("STOP");
    for (File thread : new File("/proc/" + peer.handle().pid() + "/task").listFiles()) {
      try {
        while (!Files.readString(thread.toPath().resolve("status")).contains("(stopped)")) {
          Thread.sleep(1);
        }
      } catch (IOException endedMeanwhile) {
        // It polls no more.
      }
    }
  }

  private byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }

  private static ByteBuffer direct(byte[] bytes) {
    return ByteBuffer.allocateDirect(bytes.length).put(0, bytes);
  }

  /** A write on a thread of its own. */
  private record Write(Thread thread, FutureTask<Integer> result) {
    static Write start(Connection connection, ByteBuffer src) {
      FutureTask<Integer> result = new FutureTask<>(() -> connection.write(src));
      return new Write(Thread.ofPlatform().start(result), result);
    }

    void assertWaits() {
      assertThrows(TimeoutException.class, () -> result.get(100, MILLISECONDS));
    }

    Throwable failure() {
      return assertThrows(ExecutionException.class, result::get).getCause();
    }
  }

  @ParameterizedTest
  @FieldSource("FABRICS")
  void theBufferIsTheCallersAgainOnceAWriteReturns(String assembly) throws Exception {
    try (Connection connection = Echoes.open(node, "b", assembly)) {
      for (int size : new int[] {262_143, 262_144, 262_145, 3, 1 << 20, (9 << 20) + 1}) {
        byte[] bytes = bytes(size);
        ByteBuffer src = direct(bytes);
        FutureTask<byte[]> echo = new FutureTask<>(() -> connection.inputStream().readNBytes(size));
        Thread.startVirtualThread(echo);

        assertEquals(size, connection.write(src.asReadOnlyBuffer()));
        src.put(0, new byte[size]);
        assertArrayEquals(bytes, echo.get());
      }
    }
  }

  @ParameterizedTest
  @FieldSource("LARGE_RINGS")
  void callsThatMustNotWaitAndMemoryThatMayGoAreCopied(String assembly) throws Exception {
    try (Connection connection = Echoes.open(node, "b", assembly);
        Arena arena = Arena.ofShared()) {
      for (int way = 0; way < 4; way++) {
        byte[] bytes = bytes(BYTES);
        ByteBuffer src =
            switch (way) {
              case 0 -> ByteBuffer.wrap(bytes.clone());
              case 1 -> arena.allocate(BYTES).asByteBuffer().put(0, bytes);
              default -> direct(bytes);
            };
        connection.setWriteTimeout(way == 2 ? Duration.ofMinutes(1) : Duration.ZERO);
        stopPeer();
        while (src.hasRemaining()) {
          assertTrue((way == 3 ? connection.tryWrite(src) : connection.write(src)) > 0);
        }
        src.put(0, new byte[BYTES]);
        resumePeer();

        assertArrayEquals(bytes, connection.inputStream().readNBytes(BYTES));
      }
    }
  }

  @ParameterizedTest
  @FieldSource("LARGE_RINGS")
  void anInterruptWaitsForTheBufferAndLeavesTheConnectionUsable(String assembly) throws Exception {
    try (Connection connection = Echoes.open(node, "b", assembly)) {
      byte[] bytes = bytes(BYTES);
      ByteBuffer src = direct(bytes);
      stopPeer();
      Write write = Write.start(connection, src);
      write.assertWaits();
      write.thread.interrupt();
      write.assertWaits();
      resumePeer();

      assertInstanceOf(InterruptedIOException.class, write.failure());
      src.duplicate().clear().put(new byte[BYTES]);
      assertArrayEquals(
          Arrays.copyOf(bytes, src.position()),
          connection.inputStream().readNBytes(src.position()));
      Echoes.assertEchoes(connection, random, 300_000);
    }
  }

  @ParameterizedTest
  @FieldSource("LARGE_RINGS")
  void anAbortEndsTheWriteWhileThePeerIsStopped(String assembly) throws Exception {
    try (Connection other = Echoes.open(node, "b", assembly)) {
      Connection connection = Echoes.open(node, "b", assembly);
      stopPeer();
      Write write = Write.start(connection, direct(bytes(BYTES)));
      write.assertWaits();
      connection.abort();

      assertInstanceOf(IOException.class, write.failure());
      resumePeer();
      Echoes.assertEchoes(other, random, 300_000);
      Echoes.open(node, "b", assembly).close();
    }
  }
}
