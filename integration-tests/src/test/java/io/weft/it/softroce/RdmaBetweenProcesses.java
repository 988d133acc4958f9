package io.weft.it.softroce;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.softroce.RdmaLoopback.packetsSent;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.it.fabrics.EchoProcess;
import io.weft.it.fabrics.Echoes;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Runs in the guest of {@link RdmaGuestTest}, with a second JVM that has a /dev/shm of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RdmaBetweenProcesses {
  private static final String APART =
      "mount -t tmpfs tmpfs /dev/shm && exec setpriv --bounding-set=-ipc_lock \"$@\"";

  private Grid grid;
  private Node node;
  private EchoProcess peer;

  @BeforeAll
  void start(@TempDir Path folder) throws IOException {
    grid = Weft.localGrid();
    var variables = Map.of("WEFT_TICKET", grid.ticket(Grid.SITE), "WEFT_INTERFACES", "lo,dummy0");
    // Only the built-in rules permit this peer's plain links.
    Map<String, String> strict = new HashMap<>(variables);
    strict.put(NodeConfig.PLAIN_ON_HOST, "off");
    peer = new EchoProcess(strict, folder, "unshare", "--mount", "sh", "-c", APART, "sh");
    node = new NodeBuilder(variables).name("a").join();
    peer.join("b");
  }

  @AfterAll
  void stop() throws IOException {
    peer.close();
    node.close();
    grid.close();
  }

  @Test
  @Order(1)
  void theDefaultRulesChooseItForControlAndData() throws Exception {
    long before = packetsSent();
    try (Connection connection = Echoes.open(node, "b")) {
      assertEquals("rdma", connection.assembly(), connection.losers()::toString);
      assertEquals("rdma", connection.settled().get().controlAssembly());
      assertTrue(packetsSent() - before >= 2 * 100_000 / 4096, "the adapter carried the bytes");
    }
  }

  @Test
  @Order(2)
  void boundarySizesAFullRingAndAHalfCloseCrossBetweenTheTwo() throws Exception {
    var random = new SplittableRandom(2);
    try (Connection connection = Echoes.open(node, "b", "rdma")) {
      for (int boundary : new int[] {8, 64, 256, 4096, 65_536}) {
        for (int size = boundary - 1; size <= boundary + 1; size++) {
          Echoes.assertEchoes(connection, random, size);
        }
      }
      Echoes.assertEchoes(connection, random, 3 << 20);
      connection.outputStream().write(7);
      connection.shutdownOutput();
      assertArrayEquals(new byte[] {7}, connection.inputStream().readAllBytes());
    }
  }

  @Test
  @Order(2)
  void theDoctorNamesThePortAndItsGid() throws Exception {
    var variables = Map.of("WEFT_TICKET", grid.ticket(Grid.SITE), "WEFT_INTERFACES", "lo,dummy0");

    NodeConfig config = new NodeBuilder(variables).config();

    try (Launcher.Lease lease =
        ServiceLoader.load(Launcher.class).findFirst().orElseThrow().launch(config.plugins())) {
      assertHas(
          lease.engine().examine(config).toString(),
          "rdma OK: sent a message to itself on rxe0:1 (RoCE v2, 192.0.2.1, GID 1, MTU 4096)");
    }
  }

  /** UCX gets as far as wiring up on Soft-RoCE, and no further. */
  @Test
  @Order(3)
  void givingUpOnAUcxEndpointHarmsNeitherProcess() throws Exception {
    var failure = assertThrows(IOException.class, () -> Echoes.open(node, "b", "ucx:via=fabric"));

    assertHas(failure.getMessage(), "via fabric does not reach the peer");
    Echoes.open(node, "b", "rdma").close();
  }

  @Test
  @Order(4)
  void aLowMemlockLimitIsNamedAndAnotherPathServes() throws Exception {
    String pid = "" + peer.handle().pid();
    assertEquals(0, new ProcessBuilder("prlimit", "--memlock=65536", "-p", pid).start().waitFor());
    peer.join("c");

    try (Connection connection = Echoes.open(node, "c")) {
      String line = "the memlock limit is 64 KiB; raise it with \"ulimit -l unlimited\"";
      assertHas(Echoes.whyLost(connection, "rdma"), line);
      assertHas(peer.log(), "rdma is passed over: cannot pin memory");
      assertEquals("unix", connection.assembly(), connection.losers()::toString);
      // A control channel starts on whatever opens first, and moves until its race has settled.
      assertEquals("unix", connection.settled().get().controlAssembly());
    }
  }
}
