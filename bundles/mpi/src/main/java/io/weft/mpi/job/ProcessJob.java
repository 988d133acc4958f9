package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** A rank that has a process of its own, which ends when the job fails. */
public final class ProcessJob implements Job {

  private static final int MAX_PROFILE_CHARS = 8192;

  /** Covers the last messages and the shutdown hooks. */
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(8);

  private final JobNode jobNode;
  private final JobAccess access;
  private final RankRange range;
  private final Listener listener;
  private final JobCoordinator coordinator;
  private final CompletableFuture<JobFailure> failure = new CompletableFuture<>();
  private final AtomicBoolean left = new AtomicBoolean();

  private ProcessJob(JobNode jobNode, JobAccess access, RankRange range, int ranksLed)
      throws IOException {
    this.access = access;
    this.jobNode = jobNode;
    this.range = range;
    this.listener = access.listen(jobNode.node(), SERVICE);
    JobMessage.Hello hello = new JobMessage.Hello(range, ranksLed, false);
    this.coordinator = new JobCoordinator(hello, _ -> Optional.empty());
  }

  /**
   * Joins the job that the variables describe, and waits for all of its ranks. A process that no
   * launcher started is a job of its own.
   *
   * @param round how often this process has left the job. In each later round the ranks form a job
   *     of their own, since the launchers only wait for them to exit by then.
   * @param profile gives this rank's {@link RankLocation#profile}, of at most 8 KiB, once it has a
   *     node
   */
  public static Job join(Map<String, String> variables, int round, Function<Node, String> profile)
      throws IOException {
    boolean first = round == 0;
    RankRange range = first ? RankRange.of(variables) : RankRange.of(variables).inRound(round);
    Duration wait = JobNode.joinTimeout(variables);
    JobAccess access = JobAccess.of(variables);
    JobNode jobNode =
        first ? JobNode.ofRank(variables, range) : JobNode.ofLaterRound(variables, range);
    try {
      Node node = jobNode.node();
      RankLocation location =
          new RankLocation(node.name(), LocalHostName.name(variables), profile.apply(node));
      if (location.profile().length() > MAX_PROFILE_CHARS) {
        throw new ConfigException(
            "the collective algorithms and their tuning take %s characters; the limit is %s"
                .formatted(location.profile().length(), MAX_PROFILE_CHARS));
      }
      ProcessJob job =
          new ProcessJob(jobNode, access, range, first ? RankRange.ranksLedBy(variables) : 0);
      job.awaitAllRanks(
          location, first ? variables.getOrDefault(RankRange.LAUNCHER, "") : "", wait);
      return job;
    } catch (IOException | RuntimeException e) {
      Resources.closeQuietly(jobNode);
      throw e;
    }
  }

  private void awaitAllRanks(RankLocation location, String launcher, Duration wait)
      throws IOException {
    // Not a daemon, so that a main method which returns meanwhile cannot make the status 0.
    var _ =
        coordinator.failure.thenAccept(
            cause ->
                Thread.ofPlatform()
                    .daemon(false)
                    .name("weft-job-exit")
                    .start(() -> exit(cause, launcher.isEmpty() || !coordinator.hasParent())));
    if (launcher.isEmpty()) {
      coordinator.start(node(), access, wait);
    } else {
      coordinator.startBelowLauncher(() -> dial(launcher), wait);
    }
    coordinator.report(new JobMessage.Initialized(rank(), location));
    try {
      coordinator.locations.join();
    } catch (CompletionException failed) {
      awaitExit();
    }
  }

  private CoordinatorTransport dial(String launcher) throws IOException {
    return LauncherPort.isAddress(launcher)
        ? LauncherPort.dial(launcher, environment().getOrDefault("WEFT_TICKET", ""))
        : new CoordinatorTransport.BetweenNodes(
            access.connect(node(), launcher, range.service(), ConnectOptions.DEFAULTS));
  }

  private void exit(JobFailure cause, boolean print) {
    if (print) {
      cause.message().lines().forEach(line -> System.err.println("weft: " + Text.printable(line)));
    }
    coordinator.close();
    ProcessExit.haltAfterHooks(cause.status());
    // Late, so that ranks which only wait do not each print a trace.
    failure.completeOnTimeout(cause, 1, TimeUnit.SECONDS);
    System.exit(cause.status());
  }

  private static void awaitExit() {
    new Semaphore(0).acquireUninterruptibly();
  }

  @Override
  public Node node() {
    return jobNode.node();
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
    return range.first();
  }

  @Override
  public List<RankLocation> locations() {
    return coordinator.locations.join();
  }

  @Override
  public Map<String, String> environment() {
    return jobNode.variables();
  }

  @Override
  public CompletableFuture<JobFailure> failure() {
    return failure;
  }

  @Override
  public void abort(int code, String reason) {
    JobFailure cause = new JobFailure(code, "rank " + rank() + " " + reason);
    coordinator.fail(cause);
    if (coordinator.allFinalized.state() == Future.State.SUCCESS) {
      exit(cause, true);
    }
    awaitExit();
  }

  @Override
  public void lost(int rank, IOException cause) {
    if (!left.get()) {
      coordinator.lost(rank, Text.reason(cause));
    }
  }

  @Override
  public void awaitEndIfEnding() {
    if (coordinator.isFailing() || ExitTasks.hasBegun()) {
      ProcessExit.sleepUninterruptibly(EXIT_TIMEOUT);
    }
  }

  @Override
  public CompletableFuture<Void> leave() {
    if (!left.getAndSet(true)) {
      coordinator.report(new JobMessage.Finalized(rank()));
    }
    return coordinator.allFinalized;
  }

  @Override
  public void close() throws IOException {
    if (!left.get()) {
      coordinator.fail(new JobFailure(1, "rank " + rank() + " ended without calling MPI.Finalize"));
    }
    coordinator.close();
    listener.close();
    jobNode.close();
  }
}
