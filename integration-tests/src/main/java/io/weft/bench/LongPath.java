package io.weft.bench;

import io.weft.lab.Host;
import io.weft.lab.Kind;
import io.weft.lab.Lab;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** One stream under the default rules, from behind a NAT to an open host that is 50 ms away. */
final class LongPath {
  static final String STACK = "mux/resume/tls/";
  static final String IDLE = "idle";
  static final String BESIDE = "beside";

  private static final Duration ROUND_TRIP = Duration.ofMillis(50);
  private static final int IPERF_PORT = 5201;

  private interface Measurement<T> {
    T take(Lab lab, Host near, Host far) throws IOException, InterruptedException;
  }

  private LongPath() {}

  /** Returns the MB/s of Weft. */
  static double weft(Stage stage) throws IOException, InterruptedException {
    return 1000 * Double.parseDouble(runWorkers(stage, FarWorker.BULK));
  }

  /** Returns the MB/s of iperf3, over the same seconds. */
  static double iperf(Stage stage) throws IOException, InterruptedException {
    return measure(
        stage,
        (_, near, far) -> {
          stage.startIn(far, Map.of(), NativePeers.words("iperf3 -s -p " + IPERF_PORT));
          far.awaitListening(IPERF_PORT);
          String length =
              stage.quick()
                  ? "-n 8M"
                  : "-O %s -t %s"
                      .formatted(FarWorker.WARM_UP.toSeconds(), FarWorker.TIME.toSeconds());
          String client = "iperf3 -c %s -p %s -J %s".formatted(far.address(), IPERF_PORT, length);
          return 1000
              * NativePeers.iperfRate(stage.startIn(near, Map.of(), NativePeers.words(client)));
        });
  }

  /** Returns the median round trips in ms, {@link #IDLE} and {@link #BESIDE} a stalled stream. */
  static Map<String, Double> pings(Stage stage) throws IOException, InterruptedException {
    String[] figures = runWorkers(stage, FarWorker.PINGS).split(" ", -1);
    return Map.of(IDLE, Double.parseDouble(figures[0]), BESIDE, Double.parseDouble(figures[1]));
  }

  private static String runWorkers(Stage stage, String work)
      throws IOException, InterruptedException {
    return measure(
        stage,
        (lab, near, far) -> {
          LabGrid grid = new LabGrid(lab);
          Child server =
              stage.startIn(
                  far,
                  Map.of("WEFT_TICKET", grid.ticket("east")),
                  worker(stage, work, Worker.SERVE));
          List<String> client = worker(stage, work, server.firstLine());
          return stage
              .startIn(near, Map.of("WEFT_TICKET", grid.ticket("west")), client)
              .finish()
              .strip();
        });
  }

  private static List<String> worker(Stage stage, String work, String peer) {
    List<String> command = Stage.java("-Xms256m", "-Xmx256m");
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), FarWorker.class.getName()));
    command.addAll(List.of(work, "" + stage.quick(), peer));
    return command;
  }

  private static <T> T measure(Stage stage, Measurement<T> measurement)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(ROUND_TRIP.dividedBy(4))) {
      return measurement.take(
          lab, lab.site("west", Kind.NAT).host("near"), lab.site("east", Kind.OPEN).host("far"));
    }
  }
}
