package io.weft.bench;

import io.weft.internal.lifecycle.Resources;
import io.weft.lab.Lab;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one lab, with no delay, for all rounds of a row. The contenders in it take turns, in an
 * order that each round reverses.
 */
final class LabProbe implements Row.Probe {
  /** Starts the contenders in a new lab, and returns the turns of one round. */
  interface Contenders {
    List<Row.Probe> start(BenchEnvironment stage, Lab lab) throws IOException, InterruptedException;
  }

  private final Contenders contenders;
  private @Nullable Lab lab;
  private List<Row.Probe> turns = List.of();

  private LabProbe(Contenders contenders) {
    this.contenders = contenders;
  }

  static Row row(String name, Contenders contenders, List<Row.Target> targets) {
    return new Row(name, Integer.MAX_VALUE, List.of(new LabProbe(contenders)), targets);
  }

  @Override
  public Map<String, Double> run(BenchEnvironment stage) throws IOException, InterruptedException {
    if (lab == null) {
      lab = stage.openLab(Duration.ZERO);
      turns = contenders.start(stage, lab);
    }
    Map<String, Double> figures = new HashMap<>();
    for (Row.Probe turn : turns) {
      figures.putAll(turn.run(stage));
    }
    turns = turns.reversed();
    return figures;
  }

  @Override
  public void finish() {
    Resources.closeQuietly(lab);
    lab = null;
  }
}
