package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One process's part in starting and ending a job. Stewards form a tree. A rank's hangs from its
 * launcher's, and one with no launcher above it hangs from the root, which answers for rank 0.
 * Arrivals and departures go up, the root's conclusions go down, and a failure goes everywhere. The
 * launchers stay connected after Finalize, until each has seen its ranks exit.
 */
final class Steward {
  private static final Duration DEFAULT_WAIT = Duration.ofMinutes(2);
  private static final Duration HELLO_TIME = Duration.ofSeconds(30);

  // With a launcher's 2 s to learn an exit status, these keep a job's end within 10 s.
  private static final Duration LINGER = Duration.ofSeconds(4);
  private static final Duration LAST_WORDS = Duration.ofSeconds(2);

  final CompletableFuture<List<Place>> places = new CompletableFuture<>();
  final CompletableFuture<Void> over = new CompletableFuture<>();
  final CompletableFuture<Failure> failure = new CompletableFuture<>();

  /** At a launcher, completes after {@link #over}: empty once all launchers have finished. */
  final CompletableFuture<Optional<Failure>> done = new CompletableFuture<>();

  private final Node node;
  private final JobAccess access;
  private final boolean launcher;
  private final int partSize;
  private final Share share;
  private final Inquest inquest;

  /** Completes when nobody who should hear of a failure is still to be met. */
  private final CompletableFuture<Void> met = new CompletableFuture<>();

  /** Completes when the steward above has given its verdict, or cannot. */
  private final CompletableFuture<Void> answered = new CompletableFuture<>();

  // All guarded by this.
  private final Set<Line> below = new HashSet<>();
  private final Set<Line> launchers = new HashSet<>();
  private final Set<Line> unfinished = new HashSet<>();
  private final List<Word> unsent = new ArrayList<>();
  private final List<Place> table = new ArrayList<>();
  private final BitSet greeted = new BitSet();
  private final BitSet left = new BitSet();
  private @Nullable Roll roll;
  private @Nullable Line above;
  private @Nullable Listener listener;
  private boolean ending;
  private boolean finished;

  /** Finds out what became of a rank whose connection broke. It may take a moment. */
  interface Inquest {
    Optional<Failure> into(int rank);
  }

  Steward(Node node, JobAccess access, Word.Hello hello, Inquest inquest) {
    this.node = node;
    this.access = access;
    this.share = hello.share();
    this.launcher = hello.launcher();
    this.partSize = hello.partSize();
    this.inquest = inquest;
    unsent.add(hello);
  }

  /** Returns how long the ranks of a job wait for each other. */
  static Duration patience(Map<String, String> variables) throws ConfigException {
    Duration wait = new NodeBuilder(variables).config().waitFor();
    return wait.isPositive() ? wait : DEFAULT_WAIT;
  }

  /** Becomes the root, or looks for it. A launcher also takes the stewards of its own ranks. */
  synchronized void start(Duration wait) throws IOException {
    if (share.first() == 0) {
      roll = new Roll(share);
      answered.complete(null);
      if (roll.hasAllParts()) {
        met.complete(null);
      }
      runOut(wait, launcher);
    } else {
      Deadline deadline = Deadline.after(wait);
      hang(
          () -> {
            Connection root = new RootSearch(node, access, share).find(wait);
            if (partSize > 0) {
              note(
                  "joining job %s at %s, of owner %s"
                      .formatted(share.job(), root.peer(), root.peerOwner()));
            }
            runOut(deadline, new Word.Impatient(wait, launcher));
            return root;
          },
          "rank 0");
    }
    if (launcher || roll != null) {
      Listener opened = access.listen(node, share.service());
      listener = opened;
      Thread.ofVirtual().name("weft-job-accept").start(() -> accept(opened));
    }
  }

  /** Starts the steward of a rank, below the launcher's node if one is named. */
  synchronized void arrive(Place place, String parent, Duration wait) throws IOException {
    if (parent.isEmpty()) {
      start(wait);
    } else {
      hang(
          () -> access.connect(node, parent, share.service(), ConnectOptions.DEFAULTS),
          "the weft mpirun of " + share);
      runOut(wait, false);
    }
    report(new Word.Arrived(share.first(), place));
  }

  private void runOut(Duration wait, boolean forParts) {
    runOut(Deadline.after(wait), new Word.Impatient(wait, forParts));
  }

  private void runOut(Deadline deadline, Word.Impatient word) {
    CompletableFuture.delayedExecutor(deadline.remainingNanos(), TimeUnit.NANOSECONDS)
        .execute(
            () -> {
              if (!places.isDone()) {
                report(word);
              }
            });
  }

  private void hang(Callable<Connection> dial, String who) {
    Runnable task =
        () -> {
          Line line;
          try {
            line = new Line(dial.call());
          } catch (Exception e) {
            answered.complete(null);
            met.complete(null);
            fail(new Failure(1, Text.reason(e)));
            return;
          }
          synchronized (this) {
            above = line;
            line.send(Line.frames(unsent));
          }
          met.complete(null);
          try {
            Word word;
            do {
              word = line.read(Duration.ZERO);
              announce(List.of(word));
            } while (word instanceof Word.Arrived || (launcher && word instanceof Word.Over));
          } catch (IOException e) {
            fail(new Failure(1, who + " was lost: " + Text.reason(e)));
          } finally {
            answered.complete(null);
          }
        };
    Thread.ofPlatform().daemon().name("weft-job").start(task);
  }

  private void accept(Listener from) {
    try {
      while (true) {
        Line line = new Line(from.accept());
        Thread.ofVirtual().name("weft-job-below").start(() -> serve(line));
      }
    } catch (IOException closed) {
      // The steward or its node has closed.
    }
  }

  private void serve(Line line) {
    Share part;
    try {
      if (!(line.read(HELLO_TIME) instanceof Word.Hello hello)) {
        throw new ProtocolException("expected a greeting");
      }
      part = hello.share();
      admit(line, hello);
    } catch (IOException e) {
      // A part that does not fit is no reason to give up on those that do.
      line.send(new Word.Failed(new Failure(2, Text.reason(e))));
      var _ = line.close();
      return;
    }
    try {
      while (true) {
        hear(line, line.read(Duration.ZERO), part);
      }
    } catch (IOException e) {
      BitSet gone = part.ranks();
      boolean wasRunning;
      synchronized (this) {
        gone.andNot(left);
        wasRunning = unfinished.contains(line);
      }
      if (gone.isEmpty() && wasRunning) {
        fail(new Failure(1, "the weft mpirun of " + part + " was lost: " + Text.reason(e)));
      } else if (gone.cardinality() == 1) {
        lost(gone.nextSetBit(0), Text.reason(e));
      } else if (!gone.isEmpty()) {
        fail(new Failure(1, Share.describe(gone) + " were lost: " + Text.reason(e)));
      }
    }
  }

  private synchronized void admit(Line line, Word.Hello hello) throws IOException {
    Share part = hello.share();
    boolean ownRank =
        !hello.launcher()
            && part.count() == 1
            && part.size() == share.size()
            && share.has(part.first());
    if (ownRank && !greeted.get(part.first())) {
      greeted.set(part.first());
    } else if (roll == null) {
      throw new ProtocolException(node.name() + " does not expect " + part);
    } else {
      Optional<String> refusal = roll.claim(part);
      if (refusal.isPresent()) {
        throw new ProtocolException(refusal.get());
      }
      if (hello.partSize() > 0) {
        BitSet ranks = new BitSet();
        ranks.set(
            part.first(), part.first() + Math.min(hello.partSize(), part.size() - part.first()));
        note("%s joined job %s from %s".formatted(Share.describe(ranks), share.job(), line.peer()));
      }
      if (hello.launcher()) {
        launchers.add(line);
        unfinished.add(line);
      }
    }
    below.add(line);
    if (failure.isDone()) {
      line.send(new Word.Failed(failure.join()));
    }
    if (roll != null && roll.hasAllParts()) {
      met.complete(null);
    }
  }

  private static void note(String text) {
    System.err.println("weft: " + Text.printable(text));
  }

  private void hear(Line line, Word word, Share part) throws ProtocolException {
    switch (word) {
      case Word.Arrived(int rank, _) when part.has(rank) -> report(word);
      case Word.Left(int rank) when part.has(rank) -> report(word);
      case Word.Impatient _ -> report(word);
      case Word.Finished _ -> finished(line);
      case Word.Failed(Failure cause) -> fail(cause);
      case Word.Lost(int rank, String reason) -> lost(rank, reason);
      default -> throw new ProtocolException(part + " sent " + word.getClass().getSimpleName());
    }
  }

  /** Passes a word towards the root. */
  synchronized void report(Word word) {
    switch (word) {
      case Word.Arrived(int rank, _) -> greeted.set(rank);
      case Word.Left(int rank) -> left.set(rank);
      default -> {}
    }
    if (roll == null) {
      sendUp(word);
      return;
    }
    List<? extends Word> conclusions = roll.take(word);
    if (word instanceof Word.Impatient && !conclusions.isEmpty()) {
      met.complete(null);
    }
    announce(conclusions);
  }

  private synchronized void sendUp(Word word) {
    if (above != null) {
      above.send(word);
    } else {
      unsent.add(word);
    }
  }

  /** Acts on the root's conclusions, and passes them down. */
  private synchronized void announce(List<? extends Word> words) {
    for (Word word : words) {
      switch (word) {
        case Word.Arrived(int rank, Place place) when rank == table.size() -> {
          table.add(place);
          if (table.size() == share.size()) {
            sendDown(
                IntStream.range(0, table.size())
                    .mapToObj(each -> new Word.Arrived(each, table.get(each)))
                    .toList());
            places.complete(List.copyOf(table));
          }
        }
        case Word.Over _ -> {
          if (!ending) {
            sendDown(List.of(word));
            over.complete(null);
            concludeIfFinished();
          }
        }
        case Word.Done _ -> done.complete(Optional.empty());
        case Word.Failed(Failure cause) -> fail(cause);
        default -> fail(new Failure(1, "rank 0 sent " + word.getClass().getSimpleName()));
      }
    }
  }

  /** Says that this launcher's ranks have exited with status 0, and their output is written. */
  synchronized void finish() {
    finished = true;
    if (roll == null && !done.isDone()) {
      sendUp(new Word.Finished());
    }
    concludeIfFinished();
  }

  private synchronized void finished(Line line) {
    unfinished.remove(line);
    concludeIfFinished();
  }

  /** A root that is a rank cannot wait for the launchers, since its Finalize has to return. */
  private synchronized void concludeIfFinished() {
    if (roll != null
        && over.state() == Future.State.SUCCESS
        && (!launcher || (finished && unfinished.isEmpty()))
        && done.complete(Optional.empty())) {
      launchers.forEach(line -> line.send(new Word.Done()));
    }
  }

  /** After Finalize only the launchers hear of a failure. */
  private synchronized void failLate(Failure cause) {
    if (launcher && over.state() == Future.State.SUCCESS && done.complete(Optional.of(cause))) {
      Word.Failed word = new Word.Failed(cause);
      if (roll == null) {
        sendUp(word);
      }
      launchers.forEach(line -> line.send(word));
    }
  }

  private synchronized void sendDown(List<? extends Word> words) {
    byte[] frames = Line.frames(words);
    below.forEach(line -> line.send(frames));
  }

  /** Tells whether a rank has called Init, and so must call Finalize. */
  synchronized boolean hasGreeted(int rank) {
    return greeted.get(rank);
  }

  /** Fails the job over a broken connection, with the rank's exit status if that can be had. */
  void lost(int rank, String reason) {
    if (beginEnd()) {
      Optional<Failure> verdict = inquest.into(rank);
      end(
          verdict.orElse(new Failure(1, "rank " + rank + " was lost: " + reason)),
          verdict.isEmpty() ? new Word.Lost(rank, reason) : null);
    }
  }

  /** Fails the job. The first cause counts, since the others follow from it. */
  void fail(Failure cause) {
    if (beginEnd()) {
      end(cause, null);
    } else {
      failLate(cause);
    }
  }

  synchronized boolean isFailing() {
    return ending && over.state() != Future.State.SUCCESS;
  }

  private synchronized boolean beginEnd() {
    boolean first = !ending && !over.isDone();
    ending = true;
    return first;
  }

  private synchronized void end(Failure cause, Word.@Nullable Lost suspicion) {
    Word.Failed word = new Word.Failed(cause);
    sendUp(suspicion != null ? suspicion : word);
    sendDown(List.of(word));
    failure.complete(cause);
    IOException error = new IOException(cause.message());
    places.completeExceptionally(error);
    over.completeExceptionally(error);
  }

  /**
   * Sends the last words, for a bounded time. Parts that start just now get to hear them too. It
   * waits for the verdict from above, since this process's exit could otherwise be taken for the
   * cause.
   */
  void close() {
    await(CompletableFuture.allOf(met, answered), LINGER);
    List<Line> lines;
    synchronized (this) {
      ending = true;
      Resources.closeQuietly(listener);
      lines = new ArrayList<>(below);
      if (above != null) {
        lines.add(above);
      }
    }
    CompletableFuture<?>[] closed =
        lines.stream().map(Line::close).toArray(CompletableFuture[]::new);
    // After a good end the node waits for delivery, as long as the rules say.
    if (!await(CompletableFuture.allOf(closed), LAST_WORDS)
        && (failure.isDone() || done.getNow(Optional.empty()).isPresent())) {
      lines.forEach(Line::abort);
    }
  }

  private static boolean await(CompletableFuture<?> event, Duration limit) {
    return event
        .handle((_, _) -> true)
        .completeOnTimeout(false, limit.toNanos(), TimeUnit.NANOSECONDS)
        .join();
  }
}
