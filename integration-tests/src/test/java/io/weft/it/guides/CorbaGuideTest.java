package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Flow;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@NeedsRoot
class CorbaGuideTest {
  /** Between a symmetric NAT and a firewall or a NAT there is no other path. */
  private static final String RELAY = "mux/resume/tls/relay";

  /** A GIOP message has a header of this size. */
  private static final long HEADER_BYTES = 12;

  private static final String QUICK_AND_TALKATIVE =
      "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djacorb.log.default.verbosity=3";

  private LabGrid grid;
  private Guide guide;
  private LabHost lyon;
  private LabHost paris;
  private LabHost laptop;

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void everyExampleRunsOverThePathThatItsSitesAllow() throws Exception {
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      lyon = lab.site("lyon", SiteKind.FIREWALL).host("node");
      paris = lab.site("paris", SiteKind.SYMMETRIC_NAT).host("node");
      laptop = lab.site("home", SiteKind.NAT).host("laptop");
      LabSite office = lab.site("office", SiteKind.NAT);
      grid = new LabGrid(lab);
      guide =
          new Guide("corba.md", Map.of("Lyon node", lyon, "Paris node", paris, "laptop", laptop));

      buildTheExamples();
      theViewerMissesNoStepWhenTheLaptopMovesTo(office);
      twoMpiJobsComputeOneRod();
      theViewerFindsACppServerInOmniNamesAndIsCalledBack();
      guide.assertFinished();
    }
  }

  private void buildTheExamples() throws IOException, InterruptedException {
    for (LabHost host : List.of(lyon, paris, laptop)) {
      guide.run(
          host,
          "export WEFT_TICKET='%s' JDK_JAVA_OPTIONS='%s'"
              .formatted(grid.ticket(host.site().name()), QUICK_AND_TALKATIVE));
    }
    copy(Path.of("../examples/corba").toAbsolutePath(), laptop);
    guide.next();
    for (LabHost host : List.of(lyon, paris)) {
      copy(laptop.home().resolve("corba"), host);
    }
  }

  private void copy(Path folder, LabHost to) throws IOException, InterruptedException {
    guide.run(to, "cp -r '%s' . && cd corba".formatted(folder));
  }

  private void theViewerMissesNoStepWhenTheLaptopMovesTo(LabSite office) throws Exception {
    guide.next();
    guide.shell(lyon).awaitOut("the simulation is ready\n");
    guide.next();
    guide.shell(laptop).awaitOut("step \\d+.*\n");
    awaitStepsStraightFromLyon();
    laptop.moveTo(office);
    awaitStepsStraightFromLyon();

    List<Integer> steps = steps();
    assertEquals(IntStream.rangeClosed(steps.getFirst(), steps.getLast()).boxed().toList(), steps);
    String log = guide.shell(lyon).err();
    assertEquals(1, log.split("Connected to viewer.home.weft:", -1).length - 1, log);
    assertFalse(log.contains("a viewer has gone"), log);
    stopLastJob(lyon);
    stopLastJob(laptop);
  }

  /** Waits for calls that came on a flow through both gateways, while the relay carried nothing. */
  private void awaitStepsStraightFromLyon() throws Exception {
    int calls = 3;
    for (int round = 0; round < 200; round++) {
      long relayed = grid.counters().relayedBytes();
      long received = bytesFromLyon();
      guide.shell(laptop).awaitOut("step " + (steps().getLast() + calls + 1) + ":.*\n");
      if (bytesFromLyon() - received >= calls * HEADER_BYTES
          && grid.counters().relayedBytes() == relayed) {
        return;
      }
    }
    throw new AssertionError("the calls stayed on the relay: " + guide.shell(laptop));
  }

  private long bytesFromLyon() throws IOException {
    return laptop.flows().stream()
        .filter(flow -> flow.remote().equals(lyon.address()))
        .mapToLong(Flow::receivedBytes)
        .sum();
  }

  private List<Integer> steps() throws IOException {
    return Pattern.compile("step (\\d+):")
        .matcher(guide.shell(laptop).out())
        .results()
        .map(step -> Integer.valueOf(step.group(1)))
        .toList();
  }

  private void stopLastJob(LabHost host) throws IOException, InterruptedException {
    guide.run(host, "kill $!; wait $! || true");
  }

  private void twoMpiJobsComputeOneRod() throws Exception {
    long relayed = grid.counters().relayedBytes();
    guide.next();
    guide.shell(paris).awaitOut("the joint is ready\n");
    guide.next();
    guide.run(paris, "wait $!");

    int steps = 100;
    double[] rod = wholeRod(16, steps);
    assertEquals(Arrays.stream(rod, 0, 8).average().orElseThrow(), meanAt(lyon), 1e-4);
    assertEquals(Arrays.stream(rod, 8, 16).average().orElseThrow(), meanAt(paris), 1e-4);
    guide.shell(lyon).awaitErr("Connected to right-0.paris.weft:2809 over " + RELAY + "\n");
    guide.shell(paris).awaitErr("Accepted left-1.lyon over " + RELAY + "\n");
    assertTrue(grid.counters().relayedBytes() - relayed > 2L * steps * HEADER_BYTES);
  }

  private double meanAt(LabHost host) throws IOException, InterruptedException {
    return Double.parseDouble(guide.shell(host).awaitOut("is at (\\S+) degrees").group(1));
  }

  private static double[] wholeRod(int cells, int steps) {
    double[] rod = new double[cells];
    Arrays.fill(rod, 0, cells / 2, 100);
    for (int step = 0; step < steps; step++) {
      double[] old = rod.clone();
      Arrays.setAll(
          rod, i -> (old[Math.max(i - 1, 0)] + 2 * old[i] + old[Math.min(i + 1, cells - 1)]) / 4);
    }
    return rod;
  }

  private void theViewerFindsACppServerInOmniNamesAndIsCalledBack() throws Exception {
    WeftProcess legacy = guide.shell(paris);
    guide.next();
    legacy.awaitErr("Checkpointing completed");
    legacy.awaitErr("(?s)is ready.*is ready");
    guide.next();
    legacy.awaitOut("the C\\+\\+ simulation is ready\n");
    guide.next();

    WeftProcess viewer = guide.shell(laptop);
    viewer.awaitOut("(?s)step 1: 500.00 degrees\n.*step 4: 250.00 degrees\n");
    viewer.awaitErr("Connected to legacy.paris.weft:2809 over " + RELAY + "\n");
    viewer.awaitErr("Connected to legacy.paris.weft:7001 over " + RELAY + "\n");
    viewer.awaitErr("Accepted \\S+\\.paris over " + RELAY + "\n");
  }
}
