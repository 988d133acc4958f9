package io.weft.it.sites;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Flow;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** {@code weft send} under the built-in rules, on paths of 40 ms with a TCP window of 128 KiB. */
@NeedsRoot
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SendBetweenSitesTest {
  private static final int WINDOW_BYTES = 128 * 1024;
  private static final int MIB = 1 << 20;

  private Lab lab;
  private LabGrid grid;

  @BeforeAll
  void buildTheLab() throws IOException {
    lab = Lab.open(Duration.ofMillis(10));
    grid = new LabGrid(lab);
  }

  @AfterAll
  void closeTheLab() throws IOException {
    lab.close();
  }

  private LabHost host(String site, SiteKind kind) throws IOException {
    LabHost host = lab.site(site, kind).host("node");
    host.limitTcpWindow(WINDOW_BYTES);
    return host;
  }

  private LabProcess receive(LabHost host) throws IOException {
    return new LabProcess(
        "receive", grid.weft(host, "receive", "--name=store", host.home().toString()));
  }

  private ProcessBuilder send(LabHost host, Path file, String receiver) throws IOException {
    return grid.weft(host, "send", "--json", "--wait=2m", file.toString(), receiver);
  }

  private static Path file(LabHost host, String name, int size) throws IOException {
    byte[] bytes = new byte[size];
    ThreadLocalRandom.current().nextBytes(bytes);
    return Files.write(host.home().resolve(name), bytes);
  }

  /** Waits until four new connections from an address have each brought a part of a file. */
  private static List<String> awaitLanes(LabHost host, String from, List<String> old)
      throws IOException, InterruptedException {
    while (true) {
      List<String> lanes =
          host.flows().stream()
              .filter(flow -> flow.remote().equals(from) && flow.receivedBytes() > MIB / 4)
              .map(Flow::id)
              .filter(id -> !old.contains(id))
              .toList();
      if (lanes.size() >= 4) {
        return lanes;
      }
      Thread.sleep(50);
    }
  }

  /** The file is larger than the test lasts, so no wait here races with the end of a transfer. */
  @Test
  void splicedLanesShareAFileSurviveAResetAndContinueIt() throws Exception {
    LabHost near = host("west", SiteKind.NAT);
    LabHost far = host("east", SiteKind.NAT);
    String from = requireNonNull(near.site()).gateway().address();
    Path file = file(near, "large", 16 * MIB);
    ProcessBuilder command = send(near, file, "store.east");
    // Not a hole, which would cross in no time.
    near.shell("head -c 496M /dev/zero >>" + file);
    try (LabProcess _ = receive(far);
        LabProcess _ = new LabProcess("send", command)) {
      List<String> lanes = awaitLanes(far, from, List.of());
      far.resetFlowsTo(from);
      awaitLanes(far, from, lanes);
    }
    long arrived = Long.parseLong(far.shell("stat -c %s ~/.weft-*.part").strip());
    resize(file, arrived + MIB);

    try (LabProcess _ = receive(far)) {
      String result = new LabProcess("send", command).finish();
      assertTrue(result.contains("\"reused_bytes\":" + arrived + ","), result);
    }
    assertEquals(-1, Files.mismatch(file, far.home().resolve("large")));
  }

  private static void resize(Path file, long size) throws IOException {
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength(size);
    }
  }

  @Test
  void itGetsThroughProxiesSshAndTheRelay() throws Exception {
    LabHost far = host("open", SiteKind.OPEN);
    // That HTTP proxy connects to the port of the rendezvous alone.
    Map<SiteKind, String> stacks =
        Map.of(
            SiteKind.SOCKS_ONLY, "resume/parallel/tls/socks",
            SiteKind.SSH_ONLY, "resume/parallel:lanes=1/tls/ssh",
            SiteKind.HTTP_ONLY, "resume/parallel:lanes=1/tls/relay");
    try (LabProcess _ = receive(far)) {
      List<Executable> checks = new ArrayList<>();
      for (SiteKind kind : stacks.keySet()) {
        LabHost near = host("site" + checks.size(), kind);
        Path file = file(near, kind.name(), 2 * MIB);
        LabProcess sender = new LabProcess("send", send(near, file, "store.open"));
        checks.add(
            () -> {
              String result = sender.finish();
              assertTrue(result.contains("\"" + stacks.get(kind) + "\""), result);
              assertEquals(-1, Files.mismatch(file, far.home().resolve(kind.name())));
            });
      }
      assertAll(checks);
    }
  }
}
