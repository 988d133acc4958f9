package io.weft.it.fabrics;

import static io.weft.it.Outputs.assertHas;

import io.weft.it.NeedsRoot;
import io.weft.it.Suite;
import io.weft.it.WeftProcess;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the classes that need a {@link StandIn}, each in a JVM that is rank 1 of a job. */
@NeedsRoot
class StandInsTest {
  @TempDir Path host;

  private void run(Class<?> type, Map<String, String> variables) throws Exception {
    ProcessBuilder command = WeftProcess.java(variables, Suite.class.getName(), type.getName());
    command.environment().put("WEFT_RANK", "1");
    try (WeftProcess suite = StandIn.start(host, command).assertExit(0)) {
      assertHas(suite.out(), Suite.PASSED + "/" + type.getSimpleName() + "/");
      System.out.print(suite.out());
    }
  }

  @Test
  void verbs() throws Exception {
    StandIn.VERBS.build(
        host,
        Map.of(
            "infiniband/near/device/local_cpulist", "0-9999",
            "infiniband/far/device/local_cpulist", "10000-10007,10016"));
    run(OnVerbsStandIn.class, Map.of());
  }

  @Test
  void libfabric() throws Exception {
    StandIn.FABRIC.build(
        host,
        Map.of(
            "cxi/cxi0/device/net/lo/type", "1",
            "cxi/cxi1/device/net/hsn1/type", "1",
            "infiniband/fast/ports/1/rate", "200 Gb/sec (4X HDR)",
            "infiniband/slow/ports/1/rate", "2.5 Gb/sec (1X SDR)"));
    // As a site's module file may set it.
    run(OnFabricStandIn.class, Map.of("FI_EFA_ENABLE_SHM_TRANSFER", "1"));
  }
}
