package io.weft.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The figures of one row: a series for each contender, with a value for each round. */
final class Samples {
  /** In the name of a series, it parts the contender from one of its several works. */
  static final String PART = "#";

  private final Map<String, List<Double>> series = new TreeMap<>();

  void add(Map<String, Double> values) {
    values.forEach(
        (name, value) -> series.computeIfAbsent(name, _ -> new ArrayList<>()).add(value));
  }

  double[] sorted(String name) {
    return rounds(name).stream().mapToDouble(Double::doubleValue).sorted().toArray();
  }

  /** Divides within each round, since a shared host can change speed threefold between rounds. */
  double medianRatio(String name, String divisor) {
    List<Double> above = rounds(name);
    List<Double> below = rounds(divisor);
    return median(
        IntStream.range(0, Math.min(above.size(), below.size()))
            .mapToDouble(round -> above.get(round) / below.get(round))
            .toArray());
  }

  private List<Double> rounds(String name) {
    return Objects.requireNonNull(series.get(name), name);
  }

  String latest() {
    return series.entrySet().stream()
        .map(entry -> entry.getKey() + " " + format(entry.getValue().getLast()))
        .collect(Collectors.joining(", "));
  }

  static double median(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  /** Three significant digits, in any locale. */
  static String format(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
