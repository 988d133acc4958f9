package io.weft.bench;

import io.weft.cli.jvm.RankFlags;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A lab network with a host behind a NAT and a public host that is 50 ms away.
 *
 * @param narrow whether both hosts have a TCP window of 256 KiB, and not the kernel's default
 */
record LongPath(boolean narrow) {
  static final LongPath WIDE = new LongPath(false);
  static final LongPath NARROW = new LongPath(true);

  static final String STACK = "mux/resume/tls/";
  static final String IDLE = "idle";
  static final String BESIDE = "beside";

  static final Duration ROUND_TRIP = Duration.ofMillis(50);
  private static final int IPERF_PORT = 5201;
  static final int NARROW_WINDOW_BYTES = 256 * 1024;

  interface Measurement<T> {
    T take(Lab lab, LabHost near, LabHost far) throws IOException, InterruptedException;
  }

  /** Returns the MB/s of one connection: with that assembly, or else by the default rules. */
  double weft(BenchEnvironment stage, @Nullable String assembly)
      throws IOException, InterruptedException {
    return 1000 * Double.parseDouble(runWorkers(stage, LongPathWorker.BULK, assembly));
  }

  /** Returns the MB/s of iperf3 with that many streams, over the same seconds. */
  double iperf(BenchEnvironment stage, int streams) throws IOException, InterruptedException {
    return measure(
        stage,
        (_, near, far) -> {
          stage.startIn(far, Map.of(), NativePeers.words("iperf3 -s -p " + IPERF_PORT));
          far.awaitListening(IPERF_PORT);
          String length =
              stage.quick()
                  ? "-n 8M"
                  : "-O %s -t %s"
                      .formatted(
                          LongPathWorker.WARM_UP.toSeconds(), LongPathWorker.TIME.toSeconds());
          String client =
              "iperf3 -c %s -p %s -P %s -J %s"
                  .formatted(far.address(), IPERF_PORT, streams, length);
          return 1000
              * NativePeers.iperfRate(stage.startIn(near, Map.of(), NativePeers.words(client)));
        });
  }

  /** Returns the median round trips in ms, {@link #IDLE} and {@link #BESIDE} a stalled stream. */
  Map<String, Double> pings(BenchEnvironment stage) throws IOException, InterruptedException {
    String[] figures = runWorkers(stage, LongPathWorker.PINGS, null).split(" ", -1);
    return Map.of(IDLE, Double.parseDouble(figures[0]), BESIDE, Double.parseDouble(figures[1]));
  }

  private String runWorkers(BenchEnvironment stage, String work, @Nullable String assembly)
      throws IOException, InterruptedException {
    return measure(
        stage,
        (lab, near, far) -> {
          LabGrid grid = new LabGrid(lab);
          ChildProcess server =
              stage.startIn(
                  far,
                  Map.of("WEFT_TICKET", grid.ticket("east")),
                  worker(stage, work, Worker.SERVE));
          List<String> client = worker(stage, work, server.firstLine());
          Map<String, String> west = new HashMap<>(Map.of("WEFT_TICKET", grid.ticket("west")));
          if (assembly != null) {
            west.put("WEFT_ASSEMBLY", assembly);
          }
          return stage.startIn(near, west, client).finish().strip();
        });
  }

  private static List<String> worker(BenchEnvironment stage, String work, String peer) {
    List<String> command = BenchEnvironment.java("-Xms256m", "-Xmx256m");
    // As the weft script does. At these speeds the cipher would not be compiled during the warm-up.
    command.addAll(RankFlags.forCiphers());
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), LongPathWorker.class.getName()));
    command.addAll(List.of(work, "" + stage.quick(), peer));
    return command;
  }

  <T> T measure(BenchEnvironment stage, Measurement<T> measurement)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(ROUND_TRIP.dividedBy(4))) {
      LabHost near = lab.site("west", SiteKind.NAT).host("near");
      LabHost far = lab.site("east", SiteKind.OPEN).host("far");
      if (narrow) {
        near.limitTcpWindow(NARROW_WINDOW_BYTES);
        far.limitTcpWindow(NARROW_WINDOW_BYTES);
      }
      return measurement.take(lab, near, far);
    }
  }
}
