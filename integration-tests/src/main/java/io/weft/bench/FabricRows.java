package io.weft.bench;

import static io.weft.bench.CpuSampler.CPU;
import static io.weft.bench.CpuSampler.withCpu;
import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.CpuSampler.Tool;
import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.bench.Worker.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The rows of {@code ucx} and {@code ofi}, each beside its library's own tool. */
final class FabricRows {
  private static final int ROUNDS = 5;
  private static final String WEFT = "Weft";
  private static final String PERFTEST = "ucx_perftest";
  private static final String PINGPONG = "fi_pingpong";
  private static final String ALLOWED = "the tool plus 0.3 µs or 10%";

  private FabricRows() {}

  static List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    for (String via : List.of("shm", "tcp")) {
      rows.add(latency("ucx", via, PERFTEST, stage -> NativePeers.ucxLatency(stage, via)));
      rows.add(
          bulk("ucx", via, Work.BULK, PERFTEST, stage -> NativePeers.ucxBandwidth(stage, via)));
    }
    rows.add(latency("ofi", "tcp", PINGPONG, NativePeers::ofiLatency));
    rows.add(bulk("ofi", "tcp", Work.BULK_ECHO, PINGPONG, NativePeers::ofiBandwidth));
    return rows;
  }

  private static Row latency(String driver, String via, String toolName, Tool tool) {
    String assembly = driver + ":via=" + via;
    Probe peer =
        stage -> {
          double micros = tool.measure(stage);
          return Map.of(toolName, micros, ALLOWED, micros + Math.max(0.3, micros / 10));
        };
    String work = "`" + assembly + "`, 8 B, one way";
    return new Row(
        driver + "-" + via + "-lat",
        ROUNDS,
        List.of(weft(assembly, Work.LATENCY), peer),
        List.of(new Target(work, "µs", WEFT, ALLOWED, AT_MOST, 1)));
  }

  private static Row bulk(String driver, String via, Work work, String toolName, Tool tool) {
    String assembly = driver + ":via=" + via;
    String what = "`" + assembly + "`, 1 MiB " + (work == Work.BULK ? "writes" : "to and fro");
    return new Row(
        driver + "-" + via + "-bw",
        ROUNDS,
        List.of(withCpu(WEFT, stage -> stage.runWorkers(assembly, work)), withCpu(toolName, tool)),
        List.of(
            new Target(what, "GB/s", WEFT, toolName, AT_LEAST, 0.7),
            new Target(
                "the same, CPU of both ends", "ns/B", WEFT + CPU, toolName + CPU, AT_MOST, 1.5)));
  }

  private static Probe weft(String assembly, Work work) {
    return stage -> Map.of(WEFT, stage.runWorkers(assembly, work));
  }
}
