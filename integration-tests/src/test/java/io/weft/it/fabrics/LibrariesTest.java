package io.weft.it.fabrics;

import static io.weft.it.Outputs.assertHas;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import io.weft.spi.Deadline;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the contract suite leaves out, on the real UCX and libfabric. */
class LibrariesTest {
  @TempDir Path folder;
  private Grid grid;

  @BeforeEach
  void startGrid() throws IOException {
    grid = Weft.localGrid();
  }

  @AfterEach
  void stopGrid() throws IOException {
    grid.close();
  }

  private Node join(String name, String site) throws IOException {
    Path file = Files.writeString(folder.resolve(name + ".xml"), "<site>" + site + "</site>");
    return grid.builder(Grid.SITE).name(name).siteFile(file).join();
  }

  @Test
  void noLibraryKeepsASignalHandler() throws Exception {
    try (var peer = new EchoProcess(Map.of("WEFT_TICKET", grid.ticket(Grid.SITE)), folder);
        Node node = join("a", "")) {
      peer.join("b");
      String before = peer.signalHandlers();
      String maps = Files.readString(Path.of("/proc/" + peer.handle().pid() + "/maps"));
      assertFalse(
          maps.contains("libucp.so") || maps.contains("libfabric.so"), "loaded before any use");

      for (String assembly : List.of("ucx:via=shm", "ucx:via=tcp", "ofi:via=tcp", "ucx", "ofi")) {
        assertEquals(assembly, Echoes.open(node, "b", assembly).assembly());
        assertEquals(before, peer.signalHandlers(), assembly);
      }
    }
  }

  @Test
  void aRuleThatAsksForHardwareDoesNotGetAnEmulation() throws Exception {
    String rule = "<rule use='rdma ucx:via=fabric ofi:via=fabric tcp'/>";
    try (Node a = join("a", rule);
        Node _ = join("b", rule)) {
      Connection connection = Echoes.open(a, "b");

      assertEquals("tcp", connection.assembly());
      assertHas(Echoes.whyLost(connection, "ucx:via=fabric"), "no fabric adapter");
      assertEquals(3, connection.losers().size(), connection.losers()::toString);
    }
  }

  @Test
  void aSiteFileThatNamesTheWithdrawnProviderOpensAndSkipsIt() throws Exception {
    String rule =
        "<assembly name='old'><ofi via='SHM' size='64k'/></assembly><rule use='ofi:via=shm old tcp'/>";
    ByteArrayOutputStream warnings = new ByteArrayOutputStream();
    PrintStream stderr = System.err;
    System.setErr(new PrintStream(warnings, true, UTF_8));
    try (Node a = join("a", rule);
        Node _ = join("b", rule)) {
      assertEquals("tcp", Echoes.open(a, "b").assembly());
      String logged = warnings.toString(UTF_8);
      assertHas(logged, "warning: " + folder.resolve("a.xml") + ":1: skipping ofi:via=shm: ");
      assertHas(logged, "skipping ofi:size=64k,via=shm: ");
      assertHas(logged, "use the driver shm");

      Exception refused = assertThrows(IOException.class, () -> Echoes.open(a, "b", "ofi:via=shm"));
      assertHas(refused.getMessage(), "ofi:via=shm is no longer supported: ");
      assertHas(refused.getMessage(), "use the driver shm");
    } finally {
      System.setErr(stderr);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ucx:via=tcp", "ofi:via=tcp"})
  void aControlChannelRunsOnIt(String assembly) throws Exception {
    String rule = "<rule channel='control' use='" + assembly + "'/>";
    try (Node a = join("a", rule);
        Node _ = join("b", rule)) {
      assertEquals(assembly, Echoes.open(a, "b").controlAssembly());
    }
  }

  @Test
  void ringsAreBoundedAndAnIdleConnectionIsEvictedForAnotherPeer() throws Exception {
    try (Node a = join("a", "<settings><ucx memory='128k'/></settings>");
        Node _ = join("b", "");
        Node _ = join("c", "")) {
      String assembly = "ucx:size=64k,via=shm";
      try (Connection _ = Echoes.open(a, "b", assembly)) {
        assertHas(
            assertThrows(IOException.class, () -> Echoes.open(a, "c", assembly)).getMessage(),
            "the limit is 128 KiB; raise <ucx memory=");
      }

      assertEquals(assembly, openOnceSettled(a, "c", assembly).assembly());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ucx:size=256k,via=shm", "ucx:size=256k,via=tcp"})
  void connectionsShareAWorkerAndOutliveEachOtherAndAPeer(String assembly) throws Exception {
    String oneWorker = "<settings><ucx workers='1'/></settings>";
    try (Node a = join("a", oneWorker);
        Node b = join("b", oneWorker);
        var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Connection> connections = new ArrayList<>(List.of(Echoes.open(a, "b", assembly)));
      Set<String> before = sockets();
      for (int i = 0; i < 6; i++) {
        connections.add(Echoes.open(a, "b", assembly));
        connections.add(Echoes.open(b, "a", assembly));
      }
      assertTrue(before.containsAll(sockets()), "a further worker or UCP endpoint has sockets");

      try (Node _ = join("c", "")) {
        Echoes.open(a, "c", assembly).abort();
      }
      List<Callable<Connection>> echoes = new ArrayList<>();
      for (Connection connection : connections) {
        int seed = echoes.size();
        echoes.add(
            () -> {
              Echoes.assertEchoes(connection, new SplittableRandom(seed), 700_000);
              if (seed % 2 == 0) {
                connection.write(ByteBuffer.allocate(100_000));
                connection.abort();
              } else {
                Echoes.assertEchoes(connection, new SplittableRandom(-seed), 700_000);
              }
              return connection;
            });
      }
      for (var echo : threads.invokeAll(echoes)) {
        echo.get().close();
      }
    }
  }

  @Test
  void aChildProcessInheritsNoneOfTheLibrariesVariables() throws Exception {
    try (Node a = join("a", "");
        Node _ = join("b", "")) {
      Echoes.open(a, "b", "ucx:via=tcp").close();
      Echoes.open(a, "b", "ofi:via=tcp").close();

      try (var lines = new ProcessBuilder("env").start().inputReader(UTF_8)) {
        assertEquals(
            List.of(),
            lines
                .lines()
                .filter(line -> line.matches("(UCX|FI|IPATH)_.*"))
                .filter(line -> System.getenv(line.split("=", 2)[0]) == null)
                .toList());
      }
    }
  }

  /** A new worker has sockets of its own. The peer's offer of reuse may come late. */
  @Test
  void anIdleConnectionIsReused() throws Exception {
    try (Node a = join("a", "");
        Node _ = join("b", "")) {
      boolean reused = false;
      for (int round = 0; round < 100 && !reused; round++) {
        Set<String> before = sockets();
        try (Connection _ = Echoes.open(a, "b", "ucx:size=64k,via=tcp")) {
          reused = before.containsAll(sockets());
        }
      }
      assertTrue(reused);
    }
  }

  private static Set<String> sockets() throws IOException {
    Set<String> sockets = new HashSet<>();
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        sockets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (NoSuchFileException closedMeanwhile) {
        // It is no longer a socket of this process.
      }
    }
    sockets.removeIf(target -> !target.startsWith("socket:"));
    return sockets;
  }

  /** The peer's acknowledgement may still be in flight. An idle connection lasts 20 s. */
  private static Connection openOnceSettled(Node from, String to, String assembly)
      throws Exception {
    Deadline deadline = Deadline.after(Duration.ofSeconds(15));
    while (true) {
      try {
        return Echoes.open(from, to, assembly);
      } catch (ConnectFailedException e) {
        if (deadline.expired()) {
          throw e;
        }
        Thread.sleep(10);
      }
    }
  }
}
