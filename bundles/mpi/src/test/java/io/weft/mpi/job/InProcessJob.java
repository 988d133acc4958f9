package io.weft.mpi.job;

import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** A job whose ranks are all in this process, on nodes that the caller owns. */
public final class InProcessJob implements Job {
  private final Node node;
  private final JobAccess access;
  private final Listener listener;
  private final int rank;
  private final Shared shared;
  private final AtomicBoolean left = new AtomicBoolean();

  private record Shared(
      List<RankLocation> locations,
      Map<String, String> environment,
      AtomicInteger unfinalized,
      CompletableFuture<Void> allFinalized,
      CompletableFuture<JobFailure> failure) {}

  private InProcessJob(Node node, int rank, Shared shared) throws IOException {
    this.node = node;
    this.access = JobAccess.of(shared.environment);
    this.listener = access.listen(node, SERVICE);
    this.rank = rank;
    this.shared = shared;
  }

  /**
   * Makes a job with one rank on each node. Its failure ends no process.
   *
   * @param hosts the host that each rank is said to be on
   * @param profile gives each rank's {@link RankLocation#profile}
   */
  public static List<Job> on(
      List<Node> nodes,
      List<String> hosts,
      Map<String, String> environment,
      Function<Node, String> profile)
      throws IOException {
    List<RankLocation> locations = new ArrayList<>();
    for (int rank = 0; rank < nodes.size(); rank++) {
      locations.add(
          new RankLocation(
              nodes.get(rank).name(), hosts.get(rank), profile.apply(nodes.get(rank))));
    }
    Shared shared =
        new Shared(
            List.copyOf(locations),
            Map.copyOf(environment),
            new AtomicInteger(nodes.size()),
            new CompletableFuture<>(),
            new CompletableFuture<>());
    List<Job> jobs = new ArrayList<>();
    for (int rank = 0; rank < nodes.size(); rank++) {
      jobs.add(new InProcessJob(nodes.get(rank), rank, shared));
    }
    return jobs;
  }

  @Override
  public Node node() {
    return node;
  }

  @Override
  public JobAccess access() {
    return access;
  }

  @Override
  public Listener listener() {
    return listener;
  }

  @Override
  public int rank() {
    return rank;
  }

  @Override
  public List<RankLocation> locations() {
    return shared.locations;
  }

  @Override
  public Map<String, String> environment() {
    return shared.environment;
  }

  @Override
  public CompletableFuture<JobFailure> failure() {
    return shared.failure;
  }

  @Override
  public void abort(int code, String reason) {
    fail(new JobFailure(code, "rank " + rank + " " + reason));
  }

  @Override
  public void lost(int other, IOException cause) {
    if (!left.get()) {
      fail(new JobFailure(1, "rank " + other + " was lost: " + Text.reason(cause)));
    }
  }

  private void fail(JobFailure failure) {
    shared.failure.complete(failure);
    shared.allFinalized.completeExceptionally(new IOException(failure.message()));
  }

  @Override
  public CompletableFuture<Void> leave() {
    if (!left.getAndSet(true) && shared.unfinalized.decrementAndGet() == 0) {
      shared.allFinalized.complete(null);
    }
    return shared.allFinalized;
  }

  @Override
  public void close() {
    listener.close();
    if (!left.get()) {
      abort(1, "ended without MPI.Finalize");
    }
  }
}
