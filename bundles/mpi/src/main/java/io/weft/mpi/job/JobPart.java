package io.weft.mpi.job;

import io.weft.Node;
import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The ranks of a job that one launcher starts. The launcher outlives them, so it can tell the other
 * parts at once how a rank ended.
 */
public final class JobPart implements Closeable {
  /** How long a rank whose connection broke gets to show its exit status. */
  private static final Duration EXIT_STATUS_TIMEOUT = Duration.ofSeconds(2);

  private static final int SIGNALLED = 128;
  private static final int MAX_SIGNAL = 64;

  private final Map<String, String> environment;
  private final RankRange range;
  private final JobCoordinator coordinator;
  private final List<CompletableFuture<Integer>> statuses;

  /** The node and the private grid, as far as there are any. */
  private final List<Closeable> resources = new ArrayList<>();

  private JobPart(RankRange range, Map<String, String> variables) {
    this.environment = new HashMap<>(variables);
    this.range = range;
    this.coordinator =
        new JobCoordinator(new JobMessage.Hello(range, range.count(), true), this::awaitExitStatus);
    this.statuses = Stream.generate(CompletableFuture<Integer>::new).limit(range.count()).toList();
  }

  /** Joins the grid and begins to look for the other parts, or else starts a private grid. */
  public static JobPart open(RankRange range, Map<String, String> variables) throws IOException {
    JobPart part = new JobPart(range, variables);
    try {
      part.start(JobNode.joinTimeout(variables), JobAccess.of(variables));
      return part;
    } catch (IOException | RuntimeException e) {
      Resources.closeQuietly(part);
      throw e;
    }
  }

  private void start(Duration wait, JobAccess access) throws IOException {
    if (PrivateGrid.isNeeded(environment)) {
      PrivateGrid grid = PrivateGrid.start(environment, range);
      resources.add(grid);
      environment.clear();
      environment.putAll(grid.variables());
      // No other part can come, so a node serves only to report a bad setting once for all ranks.
      if (!grid.hasNodeSettings()) {
        LauncherPort port = new LauncherPort(grid.ticket(), range.count());
        environment.put(RankRange.LAUNCHER, port.address());
        coordinator.startOnPort(port, wait);
        return;
      }
    }
    Node node = JobNode.joinAsOwner(environment, RootSearch.partTag(range));
    resources.addFirst(node);
    environment.put(RankRange.LAUNCHER, node.name());
    coordinator.start(node, access, wait);
  }

  /** Returns the whole environment of a rank's process. */
  public Map<String, String> variables(int rank) {
    Map<String, String> variables = new HashMap<>(environment);
    variables.put(RankRange.JOB, range.job());
    variables.put(RankRange.SIZE, Integer.toString(range.size()));
    variables.put(RankRange.RANK, Integer.toString(rank));
    return variables;
  }

  /** Says that a rank's process has ended. */
  public void exited(int rank, int status) {
    statuses.get(rank - range.first()).complete(status);
    if (status != 0) {
      coordinator.fail(describeExit(rank, status));
    } else if (!coordinator.hasInitialized(rank)) {
      coordinator.report(new JobMessage.Finalized(rank));
    }
    // Otherwise the end of its connection shows whether it had finalized.
  }

  private Optional<JobFailure> awaitExitStatus(int rank) {
    if (!range.has(rank)) {
      return Optional.empty();
    }
    return statuses
        .get(rank - range.first())
        .thenApply(status -> Optional.of(describeExit(rank, status)))
        .completeOnTimeout(Optional.empty(), EXIT_STATUS_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS)
        .join();
  }

  /** Describes how a rank's process ended. */
  public static JobFailure describeExit(int rank, int status) {
    String how;
    if (status == 0) {
      how = "ended without calling MPI.Finalize";
    } else if (status > SIGNALLED && status <= SIGNALLED + MAX_SIGNAL) {
      how = "died with status %s (signal %s)".formatted(status, status - SIGNALLED);
    } else {
      how = "exited with status " + status;
    }
    return new JobFailure(status, "rank " + rank + " " + how);
  }

  /** Fails the job, unless all parts have finished. */
  public void fail(JobFailure cause) {
    coordinator.fail(cause);
  }

  /** Completes when all ranks of all parts have finalized, or with the reason why they will not. */
  public CompletableFuture<Optional<JobFailure>> outcome() {
    return coordinator.allFinalized.handle(
        (_, _) -> Optional.ofNullable(coordinator.failure.getNow(null)));
  }

  /** Says that all of these ranks have exited with status 0, and their output is written. */
  public void finish() {
    coordinator.finish();
  }

  /** Completes after a good {@link #outcome}: when all parts have finished, or one fails late. */
  public CompletableFuture<Optional<JobFailure>> result() {
    return coordinator.done.copy();
  }

  /** Tells the other parts the outcome, which takes a few seconds at most. */
  public void sendOutcome() {
    coordinator.close();
  }

  @Override
  public void close() throws IOException {
    Resources.closeAll(resources);
  }
}
