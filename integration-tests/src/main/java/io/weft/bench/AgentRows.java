package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;
import static io.weft.bench.Row.Bound.UNDER;

import io.weft.bench.Row.Target;
import io.weft.lab.Lab;
import io.weft.sites.RoamingLaptop;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** An agent with 20 forwards: what it costs when idle, and how soon it answers after a sleep. */
final class AgentRows {
  private static final String MEMORY = "memory";
  private static final String CPU = "cpu";
  private static final String WAKE = "wake";

  /** Lets the JIT compiler finish what the start gave it. */
  private static final Duration SETTLING = Duration.ofSeconds(30);

  private static final Duration IDLE = Duration.ofSeconds(60);

  private AgentRows() {}

  static List<Row> rows() {
    return List.of(row("agent", false, "direct"), row("agent-ssh", true, "through SSH"));
  }

  private static Row row(String name, boolean ssh, String path) {
    String agent = "agent with " + RoamingLaptop.FORWARDS + " forwards, " + path + ", ";
    return new Row(
        name,
        1,
        List.of(stage -> measure(stage, ssh)),
        List.of(
            new Target(agent + "idle memory", "MB", MEMORY, null, UNDER, 150),
            new Target(agent + "idle CPU", "% of a core", CPU, null, UNDER, 1),
            new Target(
                agent + "first answer after a sleep and a new address",
                "s",
                WAKE,
                null,
                AT_MOST,
                3)));
  }

  /** The memory and the CPU time include those of ssh. */
  private static Map<String, Double> measure(BenchEnvironment stage, boolean ssh)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(Duration.ofMillis(5))) {
      RoamingLaptop laptop = new RoamingLaptop(lab, ssh, List.of(stage.weft()));
      laptop.echo(RoamingLaptop.FORWARDS);
      List<Long> processes = laptop.processes();
      Duration idle = stage.quick() ? Duration.ofSeconds(2) : IDLE;
      Thread.sleep(stage.quick() ? Duration.ZERO : SETTLING);
      CpuTime used = CpuTime.start(processes);
      Thread.sleep(idle);
      double cpu = 100.0 * (double) used.nanos() / (double) idle.toNanos();
      long bytes = 0;
      for (long pid : processes) {
        bytes += ChildProcess.statusBytes(pid, "VmRSS");
      }

      laptop.suspendAndMove(stage.pause());
      long start = System.nanoTime();
      laptop.echo(1);
      double wake = (double) (System.nanoTime() - start) / 1e9;
      laptop.echo(RoamingLaptop.FORWARDS);
      laptop.run("down");
      return Map.of(MEMORY, (double) bytes / 1e6, CPU, cpu, WAKE, wake);
    }
  }
}
