package io.weft.mpi.coll;

import static java.util.Objects.requireNonNull;

import io.weft.NodeBuilder;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.RankLocation;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Loads a process's collective algorithms while its job starts. A configuration error is deferred
 * until all ranks have joined, so that it can end them all with its reason.
 */
public final class AlgorithmLoader {
  private static final Log LOG = Log.named("io.weft.mpi");

  private final Map<String, String> environment;
  private @Nullable AlgorithmRegistry algorithms;
  private @Nullable IOException loadError;

  /** Will read the options of a node with those variables. */
  public AlgorithmLoader(Map<String, String> environment) {
    this.environment = environment;
  }

  /** Returns what to tell the other ranks. Call it once the node has joined. */
  public String profile() {
    try {
      if (algorithms == null) {
        algorithms = AlgorithmRegistry.load(new NodeBuilder(environment).config());
      }
      return algorithms.profile();
    } catch (IOException e) {
      loadError = e;
      return "";
    }
  }

  /**
   * Returns the algorithms, and warns of plug-ins that will not be used.
   *
   * @throws Fault if the tuning of this or any other rank is invalid
   */
  public AlgorithmRegistry checked(Job job) {
    try {
      if (algorithms == null) {
        throw requireNonNull(loadError);
      }
      List<String> warnings =
          algorithms.check(job.locations().stream().map(RankLocation::profile).toList());
      if (job.rank() == 0) {
        warnings.forEach(LOG::warn);
      }
      algorithms.problems().forEach(problem -> LOG.warn("at rank " + job.rank() + " " + problem));
      return algorithms;
    } catch (IOException e) {
      throw new Fault(ErrorClass.ARG, Text.reason(e), e);
    }
  }
}
