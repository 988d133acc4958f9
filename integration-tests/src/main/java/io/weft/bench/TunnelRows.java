package io.weft.bench;

import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * iperf3 through a tunnel, from a host behind a NAT to an open one, with no delay. All processes
 * share the two cores.
 */
final class TunnelRows {
  private static final int ENTRANCE = 5200;
  private static final int SERVER = 5201;
  private static final int SSH = 22;

  private interface Tunnel {
    void dig(Lab lab, LabHost near, LabHost far) throws IOException, InterruptedException;
  }

  private TunnelRows() {}

  /** Returns the GB/s through {@code weft forward} and {@code weft expose}. */
  static double weft(BenchEnvironment stage) throws IOException, InterruptedException {
    return measure(
        stage,
        (lab, near, far) -> {
          LabGrid grid = new LabGrid(lab);
          String weft = stage.weft();
          Map<String, String> east = Map.of("WEFT_TICKET", grid.ticket("east"), "WEFT_NAME", "far");
          Map<String, String> west = Map.of("WEFT_TICKET", grid.ticket("west"));
          stage.startIn(far, east, List.of(weft, "expose", "iperf", "127.0.0.1:" + SERVER));
          List<String> forward =
              List.of(weft, "forward", "" + ENTRANCE, "far.east:iperf", "--wait=30s");
          stage.startIn(near, west, forward);
        });
  }

  /** Returns the GB/s through {@code ssh -L}, with OpenSSH's fastest cipher. */
  static double ssh(BenchEnvironment stage) throws IOException, InterruptedException {
    return measure(
        stage,
        (_, near, far) -> {
          far.shell("taskset -cp $1 $2", stage.bothCores(), "" + far.startSshd(SSH).pid());
          String command =
              "ssh -N -c aes128-gcm@openssh.com -L %s:127.0.0.1:%s %s"
                  .formatted(ENTRANCE, SERVER, far.address());
          stage.startIn(near, Map.of(), NativePeers.words(command));
        });
  }

  /** The first seconds, which the JIT compiler needs, are left out for every contender. */
  static String iperfLength(BenchEnvironment stage) {
    return stage.quick() ? "-n 32M" : "-O 4 -t 4";
  }

  private static double measure(BenchEnvironment stage, Tunnel tunnel)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(Duration.ZERO)) {
      LabHost near = lab.site("west", SiteKind.NAT).host("near");
      LabHost far = lab.site("east", SiteKind.OPEN).host("far");
      stage.startIn(far, Map.of(), NativePeers.words("iperf3 -s -B 127.0.0.1 -p " + SERVER));
      far.awaitListening(SERVER);
      tunnel.dig(lab, near, far);
      near.awaitListening(ENTRANCE);
      String client = "iperf3 -c 127.0.0.1 -p %s -J %s".formatted(ENTRANCE, iperfLength(stage));
      return NativePeers.iperfRate(stage.startIn(near, Map.of(), NativePeers.words(client)));
    }
  }
}
