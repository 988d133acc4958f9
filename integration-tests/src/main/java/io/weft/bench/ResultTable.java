package io.weft.bench;

import static io.weft.bench.Samples.format;
import static io.weft.bench.Samples.median;

import io.weft.bench.Row.Target;
import java.util.Locale;

/** The table of results. */
final class ResultTable {
  private final boolean quick;
  private final StringBuilder lines = new StringBuilder();

  ResultTable(boolean quick) {
    this.quick = quick;
  }

  void add(Row row, Samples samples) {
    for (Target target : row.targets()) {
      double[] weft = samples.sorted(target.series());
      double judged = median(weft);
      String peerCell = "";
      String ratioCell = "";
      if (target.peer() != null) {
        double[] peer = samples.sorted(target.peer());
        judged = samples.medianRatio(target.series(), target.peer());
        peerCell = target.peer().split(Samples.PART, 2)[0] + ": " + summary(peer, target.unit());
        ratioCell = format(judged);
      }
      String met = target.bound().holds(judged, target.limit()) ? "yes" : "**no**";
      line(
          row.name(),
          target.work(),
          Integer.toString(weft.length),
          summary(weft, target.unit()),
          peerCell,
          ratioCell,
          goal(target),
          quick ? "not judged" : met);
    }
  }

  void addFailure(Row row) {
    for (Target target : row.targets()) {
      line(row.name(), target.work(), "0", "", "", "", goal(target), "**failed to run**");
    }
  }

  String markdown(String hardware) {
    return """
    %s

    | Row | Work | Rounds | Weft | Peer | Ratio | Target | Met |
    |---|---|---|---|---|---|---|---|
    %s
    Each figure is the median of the rounds, with the lowest and the highest in brackets.
    A ratio is the median of the ratios within each round.
    %s"""
        .formatted(hardware, lines, quick ? "With --quick the figures mean nothing.\n" : "");
  }

  private void line(String... cells) {
    lines.append("| ").append(String.join(" | ", cells)).append(" |\n");
  }

  private static String summary(double[] sorted, String unit) {
    return "%s %s (%s to %s)"
        .formatted(
            format(median(sorted)), unit, format(sorted[0]), format(sorted[sorted.length - 1]));
  }

  private static String goal(Target target) {
    String bound = target.bound().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return bound
        + " "
        + format(target.limit())
        + " "
        + (target.peer() == null ? target.unit() : "×");
  }
}
