package io.weft.mpi.job;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Starts and ends a job, together with the coordinators of its other processes. They form a tree
 * whose root is the process responsible for rank 0. The parent of a rank is its launcher, or the
 * root if it has none, and the parent of a launcher is the root.
 *
 * <p>Reports of Init and Finalize go up, the root's decisions go down, and a failure goes both
 * ways. The launchers stay connected after Finalize, until each has seen its ranks exit.
 */
final class JobCoordinator {
  private static final Duration HELLO_TIMEOUT = Duration.ofSeconds(30);

  // With a launcher's 2 s to learn an exit status, these keep a job's end within 10 s.
  private static final Duration LINGER = Duration.ofSeconds(4);
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);

  final CompletableFuture<List<RankLocation>> locations = new CompletableFuture<>();
  final CompletableFuture<Void> allFinalized = new CompletableFuture<>();
  final CompletableFuture<JobFailure> failure = new CompletableFuture<>();

  /**
   * At a launcher, completes after {@link #allFinalized}: empty once all launchers have finished.
   */
  final CompletableFuture<Optional<JobFailure>> done = new CompletableFuture<>();

  private final boolean launcher;
  private final int partSize;
  private final RankRange range;
  private final ExitStatusLookup exitStatuses;

  /** Completes when every coordinator that must be told of a failure has connected. */
  private final CompletableFuture<Void> allConnected = new CompletableFuture<>();

  /** Completes when the parent has sent the outcome, or is lost. */
  private final CompletableFuture<Void> parentDone = new CompletableFuture<>();

  // All guarded by this.
  private final Set<CoordinatorConnection<JobMessage>> children = new HashSet<>();
  private final Set<CoordinatorConnection<JobMessage>> launchers = new HashSet<>();
  private final Set<CoordinatorConnection<JobMessage>> unfinished = new HashSet<>();
  private final List<JobMessage> unsent = new ArrayList<>();
  private final List<RankLocation> knownLocations = new ArrayList<>();
  private final BitSet initialized = new BitSet();
  private final BitSet finalized = new BitSet();
  private @Nullable RankTable rankTable;
  private @Nullable CoordinatorConnection<JobMessage> parent;
  private @Nullable Closeable listener;
  private boolean parentLost;
  private boolean ending;
  private boolean finished;

  /** Looks up how a rank exited after its connection broke. It may block briefly. */
  interface ExitStatusLookup {
    Optional<JobFailure> find(int rank);
  }

  JobCoordinator(JobMessage.Hello hello, ExitStatusLookup exitStatuses) {
    this.range = hello.range();
    this.launcher = hello.launcher();
    this.partSize = hello.partSize();
    this.exitStatuses = exitStatuses;
    unsent.add(hello);
  }

  /**
   * Becomes the root, or looks for it. A launcher also accepts the coordinators of its own ranks.
   */
  synchronized void start(Node node, JobAccess access, Duration wait) throws IOException {
    if (range.first() == 0) {
      becomeRoot(wait);
    } else {
      Deadline deadline = Deadline.after(wait);
      connectToParent(
          () -> {
            Connection root = new RootSearch(node, access, range).find(wait);
            if (partSize > 0) {
              print(
                  "joining job %s at %s, of owner %s"
                      .formatted(range.job(), root.peer(), root.peerOwner()));
            }
            scheduleTimeout(deadline, new JobMessage.TimedOut(wait, launcher));
            return new CoordinatorTransport.BetweenNodes(root);
          },
          "rank 0");
    }
    if (launcher || rankTable != null) {
      Listener opened = access.listen(node, range.service());
      listen(opened, () -> new CoordinatorTransport.BetweenNodes(opened.accept()));
    }
  }

  /** Becomes the root of a job whose ranks all connect to that port, and takes the port over. */
  synchronized void startOnPort(LauncherPort port, Duration wait) {
    becomeRoot(wait);
    listen(port, port::accept);
  }

  /** Starts the coordinator of a rank as a child of its launcher, which {@code dial} reaches. */
  synchronized void startBelowLauncher(Callable<CoordinatorTransport> dial, Duration wait) {
    connectToParent(dial, "the weft mpirun of " + range);
    scheduleTimeout(wait, false);
  }

  private void becomeRoot(Duration wait) {
    rankTable = new RankTable(range);
    parentDone.complete(null);
    if (rankTable.hasAllParts()) {
      allConnected.complete(null);
    }
    scheduleTimeout(wait, launcher);
  }

  private void listen(Closeable opened, Callable<CoordinatorTransport> callers) {
    listener = opened;
    Threads.startAcceptor("weft-job-accept", () -> accept(callers));
  }

  /** Tells whether a failure can have been passed up. */
  synchronized boolean hasParent() {
    return parent != null && !parentLost;
  }

  private void scheduleTimeout(Duration wait, boolean forParts) {
    scheduleTimeout(Deadline.after(wait), new JobMessage.TimedOut(wait, forParts));
  }

  private void scheduleTimeout(Deadline deadline, JobMessage.TimedOut message) {
    CompletableFuture.delayedExecutor(deadline.remainingNanos(), TimeUnit.NANOSECONDS)
        .execute(
            () -> {
              if (!locations.isDone()) {
                report(message);
              }
            });
  }

  private void connectToParent(Callable<CoordinatorTransport> dial, String who) {
    Runnable task =
        () -> {
          CoordinatorConnection<JobMessage> connection;
          try {
            connection = new CoordinatorConnection<>(dial.call(), JobMessage.CODEC);
          } catch (Exception e) {
            parentDone.complete(null);
            allConnected.complete(null);
            fail(new JobFailure(1, Text.reason(e)));
            return;
          }
          synchronized (this) {
            parent = connection;
            connection.send(JobMessage.CODEC.frames(unsent));
          }
          allConnected.complete(null);
          try {
            JobMessage message;
            do {
              message = connection.read(Duration.ZERO);
              announce(List.of(message));
            } while (message instanceof JobMessage.Initialized
                || (launcher && message instanceof JobMessage.AllFinalized));
          } catch (IOException e) {
            synchronized (this) {
              parentLost = true;
            }
            fail(new JobFailure(1, who + " was lost: " + Text.reason(e)));
          } finally {
            parentDone.complete(null);
          }
        };
    Threads.startDaemon("weft-job", task);
  }

  private void accept(Callable<CoordinatorTransport> from) {
    try {
      while (true) {
        CoordinatorConnection<JobMessage> connection =
            new CoordinatorConnection<>(from.call(), JobMessage.CODEC);
        Threads.startVirtual("weft-job-below", () -> serve(connection));
      }
    } catch (Exception closed) {
      // The coordinator or its node has closed.
    }
  }

  private void serve(CoordinatorConnection<JobMessage> connection) {
    RankRange part;
    try {
      if (!(connection.read(HELLO_TIMEOUT) instanceof JobMessage.Hello hello)) {
        throw new ProtocolException("expected a hello message");
      }
      part = hello.range();
      admit(connection, hello);
    } catch (IOException e) {
      // A part that does not fit is no reason to give up on those that do.
      connection.send(new JobMessage.Failed(new JobFailure(2, Text.reason(e))));
      var _ = connection.close();
      return;
    }
    try {
      while (true) {
        receive(connection, connection.read(Duration.ZERO), part);
      }
    } catch (IOException e) {
      BitSet gone = part.ranks();
      boolean wasRunning;
      synchronized (this) {
        gone.andNot(finalized);
        wasRunning = unfinished.contains(connection);
      }
      if (gone.isEmpty() && wasRunning) {
        fail(new JobFailure(1, "the weft mpirun of " + part + " was lost: " + Text.reason(e)));
      } else if (gone.cardinality() == 1) {
        lost(gone.nextSetBit(0), Text.reason(e));
      } else if (!gone.isEmpty()) {
        fail(new JobFailure(1, RankRange.describe(gone) + " were lost: " + Text.reason(e)));
      }
    }
  }

  private synchronized void admit(
      CoordinatorConnection<JobMessage> connection, JobMessage.Hello hello) throws IOException {
    RankRange part = hello.range();
    boolean ownRank =
        !hello.launcher()
            && part.count() == 1
            && part.size() == range.size()
            && range.has(part.first());
    if (ownRank && !initialized.get(part.first())) {
      initialized.set(part.first());
    } else if (rankTable == null) {
      throw new ProtocolException("the coordinator of " + range + " does not expect " + part);
    } else {
      Optional<String> refusal = rankTable.claim(part);
      if (refusal.isPresent()) {
        throw new ProtocolException(refusal.get());
      }
      if (hello.partSize() > 0) {
        BitSet ranks = new BitSet();
        ranks.set(
            part.first(), part.first() + Math.min(hello.partSize(), part.size() - part.first()));
        print(
            "%s joined job %s from %s"
                .formatted(RankRange.describe(ranks), range.job(), connection.peer()));
      }
      if (hello.launcher()) {
        launchers.add(connection);
        unfinished.add(connection);
      }
    }
    children.add(connection);
    if (failure.isDone()) {
      connection.send(new JobMessage.Failed(failure.join()));
    }
    if (rankTable != null && rankTable.hasAllParts()) {
      allConnected.complete(null);
    }
  }

  private static void print(String text) {
    System.err.println("weft: " + Text.printable(text));
  }

  private void receive(
      CoordinatorConnection<JobMessage> connection, JobMessage message, RankRange part)
      throws ProtocolException {
    switch (message) {
      case JobMessage.Initialized(int rank, _) when part.has(rank) -> report(message);
      case JobMessage.Finalized(int rank) when part.has(rank) -> report(message);
      case JobMessage.TimedOut _ -> report(message);
      case JobMessage.Finished _ -> finished(connection);
      case JobMessage.Failed(JobFailure cause) -> fail(cause);
      case JobMessage.Lost(int rank, String reason) -> lost(rank, reason);
      default -> throw new ProtocolException(part + " sent " + message.getClass().getSimpleName());
    }
  }

  /** Passes a message towards the root. */
  synchronized void report(JobMessage message) {
    switch (message) {
      case JobMessage.Initialized(int rank, _) -> initialized.set(rank);
      case JobMessage.Finalized(int rank) -> finalized.set(rank);
      default -> {}
    }
    if (rankTable == null) {
      sendUp(message);
      return;
    }
    List<? extends JobMessage> decisions = rankTable.record(message);
    if (message instanceof JobMessage.TimedOut && !decisions.isEmpty()) {
      allConnected.complete(null);
    }
    announce(decisions);
  }

  private synchronized void sendUp(JobMessage message) {
    if (parent != null) {
      parent.send(message);
    } else {
      unsent.add(message);
    }
  }

  /** Acts on the root's decisions, and passes them down. */
  private synchronized void announce(List<? extends JobMessage> messages) {
    for (JobMessage message : messages) {
      switch (message) {
        case JobMessage.Initialized(int rank, RankLocation location)
            when rank == knownLocations.size() -> {
          knownLocations.add(location);
          if (knownLocations.size() == range.size()) {
            sendDown(
                IntStream.range(0, knownLocations.size())
                    .mapToObj(each -> new JobMessage.Initialized(each, knownLocations.get(each)))
                    .toList());
            locations.complete(List.copyOf(knownLocations));
          }
        }
        case JobMessage.AllFinalized _ -> {
          if (!ending) {
            sendDown(List.of(message));
            allFinalized.complete(null);
            concludeIfFinished();
          }
        }
        case JobMessage.AllFinished _ -> done.complete(Optional.empty());
        case JobMessage.Failed(JobFailure cause) -> fail(cause);
        default -> fail(new JobFailure(1, "rank 0 sent " + message.getClass().getSimpleName()));
      }
    }
  }

  /** Says that this launcher's ranks have exited with status 0, and their output is written. */
  synchronized void finish() {
    finished = true;
    if (rankTable == null && !done.isDone()) {
      sendUp(new JobMessage.Finished());
    }
    concludeIfFinished();
  }

  private synchronized void finished(CoordinatorConnection<JobMessage> connection) {
    unfinished.remove(connection);
    concludeIfFinished();
  }

  /** A root that is a rank cannot wait for the launchers, since its Finalize has to return. */
  private synchronized void concludeIfFinished() {
    if (rankTable != null
        && allFinalized.state() == Future.State.SUCCESS
        && (!launcher || (finished && unfinished.isEmpty()))
        && done.complete(Optional.empty())) {
      launchers.forEach(connection -> connection.send(new JobMessage.AllFinished()));
    }
  }

  /** After Finalize only the launchers are told of a failure. */
  private synchronized void failLate(JobFailure cause) {
    if (launcher
        && allFinalized.state() == Future.State.SUCCESS
        && done.complete(Optional.of(cause))) {
      JobMessage.Failed message = new JobMessage.Failed(cause);
      if (rankTable == null) {
        sendUp(message);
      }
      launchers.forEach(connection -> connection.send(message));
    }
  }

  private synchronized void sendDown(List<? extends JobMessage> messages) {
    byte[] frames = JobMessage.CODEC.frames(messages);
    children.forEach(connection -> connection.send(frames));
  }

  /** Tells whether a rank has called Init, and so must call Finalize. */
  synchronized boolean hasInitialized(int rank) {
    return initialized.get(rank);
  }

  /** Fails the job over a broken connection, with the rank's exit status if that can be had. */
  void lost(int rank, String reason) {
    if (beginEnd()) {
      Optional<JobFailure> exit = exitStatuses.find(rank);
      end(
          exit.orElse(new JobFailure(1, "rank " + rank + " was lost: " + reason)),
          exit.isEmpty() ? new JobMessage.Lost(rank, reason) : null);
    }
  }

  /** Fails the job. The first cause counts, since the others follow from it. */
  void fail(JobFailure cause) {
    if (beginEnd()) {
      end(cause, null);
    } else {
      failLate(cause);
    }
  }

  synchronized boolean isFailing() {
    return ending && allFinalized.state() != Future.State.SUCCESS;
  }

  private synchronized boolean beginEnd() {
    boolean first = !ending && !allFinalized.isDone();
    ending = true;
    return first;
  }

  private synchronized void end(JobFailure cause, JobMessage.@Nullable Lost suspicion) {
    JobMessage.Failed message = new JobMessage.Failed(cause);
    sendUp(suspicion != null ? suspicion : message);
    sendDown(List.of(message));
    failure.complete(cause);
    IOException error = new IOException(cause.message());
    locations.completeExceptionally(error);
    allFinalized.completeExceptionally(error);
  }

  /**
   * Flushes the last messages, for a bounded time. Parts that are just starting receive them too.
   * It waits for the outcome from the parent, since this process's exit could otherwise be taken
   * for the cause.
   */
  void close() {
    await(CompletableFuture.allOf(allConnected, parentDone), LINGER);
    List<CoordinatorConnection<JobMessage>> connections;
    synchronized (this) {
      ending = true;
      Resources.closeQuietly(listener);
      connections = new ArrayList<>(children);
      if (parent != null) {
        connections.add(parent);
      }
    }
    CompletableFuture<?>[] closed =
        connections.stream().map(CoordinatorConnection::close).toArray(CompletableFuture[]::new);
    // After a good end the node waits for delivery, as long as the rules say.
    if (!await(CompletableFuture.allOf(closed), FLUSH_TIMEOUT)
        && (failure.isDone() || done.getNow(Optional.empty()).isPresent())) {
      connections.forEach(CoordinatorConnection::abort);
    }
  }

  private static boolean await(CompletableFuture<?> event, Duration limit) {
    return event
        .handle((_, _) -> true)
        .completeOnTimeout(false, limit.toNanos(), TimeUnit.NANOSECONDS)
        .join();
  }
}
