package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Compares a {@link LoadedGrid} of 10,000 nodes with one of 1,000. */
final class ScaleRow {
  private static final int SMALL = 1_000;
  private static final int LARGE = 10_000;

  /** With {@code --quick}, one node stands for this many. */
  private static final int QUICK_SHARE = 100;

  private ScaleRow() {}

  static Row row() {
    return new Row(
        "scale",
        3,
        Stream.of(SMALL, LARGE).map(ScaleRow::probe).toList(),
        List.of(
            new Target(
                "rendezvous with 10,000 nodes, peak resident",
                "MB",
                at(LARGE, "peak"),
                null,
                AT_MOST,
                1000),
            new Target(
                "its messages delivered, of 1,000 a second",
                "a second",
                at(LARGE, "delivered"),
                null,
                AT_LEAST,
                LoadGenerator.MESSAGES_PER_SECOND),
            new Target(
                "all nodes back, from its `kill -9`", "s", at(LARGE, "back"), null, AT_MOST, 60),
            noWorse("the same, for each node", "ms", "back a node", 1.1),
            noWorse("its CPU time until then, for each node", "ms", "CPU a node", 1.1),
            noWorse("its live heap, for each node", "kB", "heap a node", 1.1),
            noWorse("a real node among 10,000, resident", "MB", "node resident", 1.1),
            noWorse("its traffic with the rendezvous", "kB", "node traffic", 1.1),
            noWorse("a real node's time to join", "ms", "join", 1.25),
            noWorse("its first connection and echo", "ms", "connect", 1.25)));
  }

  private static Target noWorse(String work, String unit, String figure, double ratio) {
    return new Target(work, unit, at(LARGE, figure), at(SMALL, figure), AT_MOST, ratio);
  }

  private static String at(int size, String figure) {
    return String.format(Locale.ROOT, "%s at %,d", figure, size);
  }

  private static Probe probe(int size) {
    return stage -> {
      Map<String, Double> series = new HashMap<>();
      LoadedGrid.measure(stage, stage.quick() ? size / QUICK_SHARE : size)
          .forEach((figure, value) -> series.put(at(size, figure), value));
      return series;
    };
  }
}
