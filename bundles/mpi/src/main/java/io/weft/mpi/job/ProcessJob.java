package io.weft.mpi.job;

import io.weft.ConfigException;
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
final class ProcessJob implements Job {
  /** Names the node of the launcher that started this process. */
  static final String LAUNCHER = "WEFT_MPIRUN";

  private static final int MAX_PROFILE_CHARS = 8192;

  /** Covers the last words and the shutdown hooks. */
  private static final Duration END_TIME = Duration.ofSeconds(8);

  private final Membership membership;
  private final JobAccess access;
  private final Share share;
  private final Listener listener;
  private final Steward steward;
  private final CompletableFuture<Failure> failure = new CompletableFuture<>();
  private final AtomicBoolean left = new AtomicBoolean();

  private ProcessJob(Membership membership, JobAccess access, Share share) throws IOException {
    this.access = access;
    this.membership = membership;
    this.share = share;
    this.listener = access.listen(membership.node(), SERVICE);
    Word.Hello hello = new Word.Hello(share, Share.ranksLedBy(membership.variables()), false);
    this.steward = new Steward(membership.node(), access, hello, _ -> Optional.empty());
  }

  static Job join(Map<String, String> variables, Function<Node, String> profile)
      throws IOException {
    Share share = Share.of(variables);
    Duration wait = Steward.patience(variables);
    JobAccess access = JobAccess.of(variables);
    Membership membership = Membership.ofRank(variables, share);
    try {
      Node node = membership.node();
      Place place = new Place(node.name(), LocalHostName.name(variables), profile.apply(node));
      if (place.profile().length() > MAX_PROFILE_CHARS) {
        throw new ConfigException(
            "the collective algorithms and their tuning take %d characters; the limit is %d"
                .formatted(place.profile().length(), MAX_PROFILE_CHARS));
      }
      ProcessJob job = new ProcessJob(membership, access, share);
      job.meet(place, variables.getOrDefault(LAUNCHER, ""), wait);
      return job;
    } catch (IOException | RuntimeException e) {
      Resources.closeQuietly(membership);
      throw e;
    }
  }

  private void meet(Place place, String launcher, Duration wait) throws IOException {
    // Not a daemon, so that a main method which returns meanwhile cannot make the status 0.
    var _ =
        steward.failure.thenAccept(
            cause ->
                Thread.ofPlatform()
                    .daemon(false)
                    .name("weft-job-exit")
                    .start(() -> exit(cause, launcher.isEmpty())));
    steward.arrive(place, launcher, wait);
    try {
      steward.places.join();
    } catch (CompletionException failed) {
      awaitExit();
    }
  }

  private void exit(Failure cause, boolean tell) {
    if (tell) {
      cause.message().lines().forEach(line -> System.err.println("weft: " + Text.printable(line)));
    }
    steward.close();
    Exit.soon(cause.status());
    // Late, so that ranks which only wait do not each print a trace.
    failure.completeOnTimeout(cause, 1, TimeUnit.SECONDS);
    System.exit(cause.status());
  }

  private static void awaitExit() {
    new Semaphore(0).acquireUninterruptibly();
  }

  @Override
  public Node node() {
    return membership.node();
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
    return share.first();
  }

  @Override
  public List<Place> places() {
    return steward.places.join();
  }

  @Override
  public Map<String, String> environment() {
    return membership.variables();
  }

  @Override
  public CompletableFuture<Failure> failure() {
    return failure;
  }

  @Override
  public void abort(int code, String reason) {
    Failure cause = new Failure(code, "rank " + rank() + " " + reason);
    steward.fail(cause);
    if (steward.over.state() == Future.State.SUCCESS) {
      exit(cause, true);
    }
    awaitExit();
  }

  @Override
  public void lost(int rank, IOException cause) {
    if (!left.get()) {
      steward.lost(rank, Text.reason(cause));
    }
  }

  @Override
  public void awaitEndIfEnding() {
    if (steward.isFailing() || ExitTasks.hasBegun()) {
      Exit.pause(END_TIME);
    }
  }

  @Override
  public CompletableFuture<Void> leave() {
    if (!left.getAndSet(true)) {
      steward.report(new Word.Left(rank()));
    }
    return steward.over;
  }

  @Override
  public void close() throws IOException {
    if (!left.get()) {
      steward.fail(new Failure(1, "rank " + rank() + " ended without calling MPI.Finalize"));
    }
    steward.close();
    listener.close();
    membership.close();
  }
}
