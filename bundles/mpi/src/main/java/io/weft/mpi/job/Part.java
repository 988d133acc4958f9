package io.weft.mpi.job;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A launcher's place in a job. Its node outlives the ranks that it starts, so it can tell the other
 * parts at once how one of them ended.
 */
public final class Part implements Closeable {
  /** How long a rank whose connection broke gets to show its exit status. */
  private static final Duration INQUEST_TIME = Duration.ofSeconds(2);

  private static final int SIGNALLED = 128;
  private static final int MAX_SIGNAL = 64;

  private final Membership membership;
  private final Share share;
  private final Steward steward;
  private final List<CompletableFuture<Integer>> statuses;

  private Part(Membership membership, JobAccess access, Share share) {
    this.membership = membership;
    this.share = share;
    this.steward =
        new Steward(
            membership.node(), access, new Word.Hello(share, share.count(), true), this::inquire);
    this.statuses = Stream.generate(CompletableFuture<Integer>::new).limit(share.count()).toList();
  }

  /** Joins the grid, or starts a private one, and begins to look for the other parts. */
  public static Part open(Share share, Map<String, String> variables) throws IOException {
    Duration wait = Steward.patience(variables);
    JobAccess access = JobAccess.of(variables);
    Membership membership = Membership.ofPart(variables, share);
    try {
      Part part = new Part(membership, access, share);
      part.steward.start(wait);
      return part;
    } catch (IOException | RuntimeException e) {
      membership.close();
      throw e;
    }
  }

  /** Returns the whole environment of a rank's process. */
  public Map<String, String> variables(int rank) {
    Map<String, String> variables = new HashMap<>(membership.variables());
    variables.put(Share.JOB, share.job());
    variables.put(Share.SIZE, Integer.toString(share.size()));
    variables.put(Share.RANK, Integer.toString(rank));
    variables.put(ProcessJob.LAUNCHER, membership.node().name());
    return variables;
  }

  /** Says that a rank's process has ended. */
  public void exited(int rank, int status) {
    statuses.get(rank - share.first()).complete(status);
    if (status != 0) {
      steward.fail(verdict(rank, status));
    } else if (!steward.hasGreeted(rank)) {
      steward.report(new Word.Left(rank));
    }
    // Otherwise the end of its connection shows whether it had finalized.
  }

  private Optional<Failure> inquire(int rank) {
    if (!share.has(rank)) {
      return Optional.empty();
    }
    return statuses
        .get(rank - share.first())
        .thenApply(status -> Optional.of(verdict(rank, status)))
        .completeOnTimeout(Optional.empty(), INQUEST_TIME.toNanos(), TimeUnit.NANOSECONDS)
        .join();
  }

  /** Puts the end of a rank's process into words. */
  public static Failure verdict(int rank, int status) {
    String how;
    if (status == 0) {
      how = "ended without calling MPI.Finalize";
    } else if (status > SIGNALLED && status <= SIGNALLED + MAX_SIGNAL) {
      how = "died with status %d (signal %d)".formatted(status, status - SIGNALLED);
    } else {
      how = "exited with status " + status;
    }
    return new Failure(status, "rank " + rank + " " + how);
  }

  /** Fails the job, unless all parts have finished. */
  public void fail(Failure cause) {
    steward.fail(cause);
  }

  /** Completes when all ranks of all parts have finalized, or with the reason why they will not. */
  public CompletableFuture<Optional<Failure>> outcome() {
    return steward.over.handle((_, _) -> Optional.ofNullable(steward.failure.getNow(null)));
  }

  /** Says that all of these ranks have exited with status 0, and their output is written. */
  public void finish() {
    steward.finish();
  }

  /** Completes after a good {@link #outcome}: when all parts have finished, or one fails late. */
  public CompletableFuture<Optional<Failure>> result() {
    return steward.done.copy();
  }

  /** Tells the other parts the outcome, which takes a few seconds at most. */
  public void sayLastWords() {
    steward.close();
  }

  @Override
  public void close() throws IOException {
    membership.close();
  }
}
