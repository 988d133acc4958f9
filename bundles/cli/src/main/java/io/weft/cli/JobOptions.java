package io.weft.cli;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.mpi.job.JobAccess;
import io.weft.mpi.job.RankRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that make some ranks one part of a larger MPI job. */
final class JobOptions {
  @Option(
      names = "--job",
      paramLabel = "NAME",
      order = 10,
      description = "The MPI job that these ranks are a part of. Default: WEFT_JOB.")
  @Nullable String job;

  @Option(
      names = "--size",
      paramLabel = "TOTAL",
      order = 11,
      description = "How many ranks all parts have together. Default: WEFT_JOB_SIZE, else these.")
  @Nullable Integer size;

  @Option(
      names = "--first-rank",
      paramLabel = "R",
      order = 12,
      description = "The lowest of these ranks. Default: WEFT_FIRST_RANK, else 0.")
  @Nullable Integer firstRank;

  @Option(
      names = JobAccess.OPTION,
      paramLabel = "OWNERS",
      order = 13,
      description =
          "Other owners whose parts may join, and whose jobs may connect. Both ends need it."
              + " Default: WEFT_JOB_WITH.")
  List<String> with = new ArrayList<>();

  /** Returns the options that were given, as variables. */
  Map<String, String> variables() throws ConfigException {
    Map<String, String> variables = new HashMap<>(RankRange.withoutOuterJob(System.getenv()));
    if (!with.isEmpty()) {
      variables.put(JobAccess.VARIABLE, String.join(";", with));
      var _ = JobAccess.of(variables);
    }
    if (job != null) {
      variables.put(RankRange.JOB, NodeName.label("job name", job));
    }
    if (size != null) {
      variables.put(RankRange.SIZE, size.toString());
    }
    if (firstRank != null) {
      variables.put(RankRange.FIRST_RANK, firstRank.toString());
    }
    return variables;
  }
}
