package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.support.ProcessNode;
import java.util.Map;
import java.util.Optional;

/** Names a rank's node as its job needs, when another adapter wants the node before MPI does. */
public final class RankRole implements ProcessNode.Role {
  /** Is called by the service loader. */
  public RankRole() {}

  @Override
  public Optional<ProcessNode.Joiner> joiner(Map<String, String> variables) {
    // A task that has a name and no job may well be a server that knows nothing of MPI.
    boolean named =
        variables.containsKey("WEFT_NAME") && variables.getOrDefault(RankRange.JOB, "").isEmpty();
    try {
      if (variables.getOrDefault(RankRange.RANK, "").isEmpty()
          && (named || !RankRange.isTask(variables))) {
        return Optional.empty();
      }
      String tag = RootSearch.rankTag(RankRange.of(variables));
      return Optional.of(() -> JobNode.joinAsRank(variables, tag));
    } catch (ConfigException noJob) {
      // MPI.Init reports it, if the program is one of MPI.
      return Optional.empty();
    }
  }
}
