package io.weft.bench;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One benchmark: measurements that run in alternation, and the targets for the ratios of their
 * figures.
 */
record Row(String name, int maxRounds, List<Probe> probes, List<Target> targets) {
  /** Takes one sample of each of the series that it names. */
  interface Probe {
    Map<String, Double> run(BenchEnvironment stage) throws IOException, InterruptedException;

    /** Releases what it has kept between rounds. Called after the last one, or after a failure. */
    default void finish() {}
  }

  enum Bound {
    AT_MOST,
    AT_LEAST,
    UNDER;

    boolean holds(double value, double limit) {
      return switch (this) {
        case AT_MOST -> value <= limit;
        case AT_LEAST -> value >= limit;
        case UNDER -> value < limit;
      };
    }
  }

  /**
   * One line of the table.
   *
   * @param peer the series that divides Weft's, or null if the limit is in {@code unit}
   */
  record Target(
      String work, String unit, String series, @Nullable String peer, Bound bound, double limit) {}
}
