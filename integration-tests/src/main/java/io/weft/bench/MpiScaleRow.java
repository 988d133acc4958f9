package io.weft.bench;

import io.weft.bench.Row.Bound;
import io.weft.bench.Row.Target;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The row of {@link MpiScaleLoops}: each work at 10 N, beside the same at N. */
final class MpiScaleRow {
  private static final int REQUESTS = 40_000;
  private static final int DOUBLES = 2 << 20;
  private static final String SMALL = "a tenth of it" + Samples.PART;

  /** Linear time gives 10 and quadratic 100. The margin is for caches and the collector. */
  private static final double TIME_RATIO = 25;

  /** Twice a piece of a reduction. */
  private static final double MEMORY_MEGABYTES = 8;

  private MpiScaleRow() {}

  static Row row() {
    return new Row(
        "mpi-scale",
        3,
        List.of(MpiScaleRow::measure),
        List.of(
            time("sources", "400,000 receives posted for two sources"),
            time("wildcards", "400,000 wildcard receives, matched from the last"),
            time("unexpected", "400,000 unexpected messages, received from the last"),
            time("collectives", "400,000 outstanding `iAllReduce`"),
            memory(SMALL + "in-place", "heap for an in-place `allReduce` of 16 MiB"),
            memory("in-place", "heap for an in-place `allReduce` of 160 MiB"),
            memory(SMALL + "strided", "heap for a strided send of 8 MiB, or its receive"),
            memory("strided", "heap for a strided send of 80 MiB, or its receive")));
  }

  private static Target time(String name, String work) {
    return new Target(work, "ms", name, SMALL + name, Bound.AT_MOST, TIME_RATIO);
  }

  private static Target memory(String name, String work) {
    return new Target(work, "MB", name, null, Bound.UNDER, MEMORY_MEGABYTES);
  }

  private static Map<String, Double> measure(BenchEnvironment stage)
      throws IOException, InterruptedException {
    int divisor = stage.quick() ? 16 : 1;
    List<String> command = MpiRows.mpirun(stage, 2, "shm", MpiScaleLoops.class);
    command.addAll(List.of("" + REQUESTS / divisor, "" + DOUBLES / divisor));
    // So that the messages are eager at both sizes.
    command.addAll(0, List.of("env", "WEFT_MPI_UNEXPECTED=1g"));
    Map<String, Double> figures = new HashMap<>();
    try (ChildProcess job = stage.start(command)) {
      for (String line : job.finish().lines().toList()) {
        String[] words = line.split(" ", 3);
        figures.put(SMALL + words[0], Double.parseDouble(words[1]));
        figures.put(words[0], Double.parseDouble(words[2]));
      }
    }
    return figures;
  }
}
