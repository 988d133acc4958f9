package io.weft.it;

import static io.weft.it.DoctorTest.assertFinds;
import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.it.fabrics.StandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft doctor --fabric} between two processes, whose libfabric is a {@link StandIn}. */
@NeedsRoot
class DoctorFabricTest {
  private static final String JOB_KEY = "00112233445566778899aabbccddeeff";

  @TempDir static Path host;
  @AutoClose private static CommandGrid grid;
  @AutoClose private static WeftProcess peer;

  @BeforeAll
  static void startPeer() throws Exception {
    StandIn.FABRIC.build(
        host,
        Map.of(
            "cxi/cxi0/device/net/lo/type",
            "1",
            "cxi/cxi1/device/net/lo/type",
            "1",
            "cxi/cxi0/device/numa_node",
            "3"));
    grid = new CommandGrid();
    peer = start("cxi:cxi0", "node", "--name", "b");
    peer.awaitReady();
  }

  private static WeftProcess start(String ports, String... args) throws IOException {
    ProcessBuilder command = WeftProcess.command(grid.variables, args);
    command.environment().put("STANDIN_PORTS", ports);
    command.environment().put("FI_OPX_UUID", JOB_KEY);
    return StandIn.start(host, command);
  }

  @Test
  void reportsFiguresAndBothHostsButNoSecret() throws Exception {
    try (WeftProcess doctor =
        start("psm2:cxi1:full cxi:cxi0", "doctor", "--fabric", "b", "--time", "20ms", "--json")) {
      doctor.assertExit(0);

      assertFinds(
          doctor, "fabric ofi:via=fabric", "ok", "25.2 MB each way arrived intact; latency");
      assertFinds(doctor, "ofi", "warning", "psm2 on cxi1: fi_endpoint: ");
      assertFinds(doctor, "ofi", "ok", "cxi on cxi0");
      assertHas(doctor.out(), "\"throughput_mb_s\":");
      for (String end : new String[] {"local ", "peer "}) {
        assertFinds(doctor, end + "libraries", "note", "libfabric ");
        assertFinds(doctor, end + "libraries", "note", "glibc 2.");
        assertFinds(doctor, end + "cxi0", "note", "NUMA node 3; interfaces: lo");
        assertFinds(doctor, end + "variables", "note", "FI_OPX_UUID (value withheld)");
      }
      String all = doctor.out() + doctor.err();
      assertFalse(all.contains(JOB_KEY) || all.contains(grid.ticket.substring(20, 60)), all);
    }
  }

  @Test
  void aChangedByteIsAProblem() throws Exception {
    try (WeftProcess doctor = start("cxi:cxi0:corrupt", "doctor", "--fabric", "b", "--json")) {
      assertFinds(doctor.assertExit(1), "fabric ofi:via=fabric", "problem", "wrong data: byte ");
      assertFinds(doctor, "peer libraries", "note", "libfabric ");
    }
  }

  @Test
  void aHostWithNoFabricAndAnAbsentPeerAreProblems() throws Exception {
    WeftProcess doctor = grid.run(1, "doctor", "--fabric", "absent", "--json");

    assertFinds(doctor, "fabric", "problem", "this host has no fabric to try");
    assertFinds(doctor, "peer", "problem", "absent.lyon");
    assertFinds(doctor, "local adapters", "note", "none");
  }
}
