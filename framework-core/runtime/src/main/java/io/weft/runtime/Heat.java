package io.weft.runtime;

import static java.util.Objects.requireNonNull;

import io.weft.Attempt;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@link Race} between real stacks, and notes the outcome in the peer's {@link
 * PathMemory}. One thread at a time drives it.
 */
final class Heat {
  private record Result(int candidate, @Nullable Refusal refusal) {}

  private static final class Runner {
    long startNanos;
    @Nullable Conversation conversation;
    @Nullable Refusal refusal;
    long endNanos;
    boolean ended;
    boolean handedOver;
  }

  final Lineup lineup;
  private final Errand errand;
  private final Clock clock;
  private final Race race;
  private final @Nullable Runner[] runners;
  private final Mailbox<Result> results = new Mailbox<>();
  private boolean over;

  Heat(Errand errand, Lineup lineup) {
    this.errand = errand;
    this.lineup = lineup;
    this.clock = errand.clock();
    this.race = new Race(errand.movable(), lineup.hunch(), lineup.waves());
    this.runners = new Runner[lineup.candidates().size()];
  }

  /**
   * Returns the first stack to use, and on later calls a better one, for the caller to commit or
   * abort. It returns nothing once there is none.
   *
   * @throws Refusal if something failed that no other assembly would mend
   */
  Optional<Conversation> nextLeader() throws IOException {
    try {
      while (!over) {
        switch (race.next(clock.nanos())) {
          case Race.Start(int candidate) -> start(candidate);
          case Race.Wait(long nanos) -> await(nanos);
          case Race.Lead(int candidate, boolean last) -> {
            over = last;
            return Optional.of(handOver(candidate));
          }
          case Race.Over() -> {
            over = true;
            noteSilence(runners.length, true);
          }
        }
      }
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      over = true;
      throw e;
    } finally {
      if (over) {
        withdrawFrom(0);
      }
    }
  }

  boolean isOver() {
    return over;
  }

  private void start(int candidate) throws IOException {
    Runner runner = new Runner();
    runner.startNanos = clock.nanos();
    runners[candidate] = runner;
    Conversation conversation;
    try {
      conversation = errand.initiate(lineup.candidates().get(candidate));
    } catch (IOException e) {
      record(new Result(candidate, Refusal.of(e)));
      return;
    }
    runner.conversation = conversation;
    kindred(conversation).forEach(other -> race.setAside(other, true));
    if (conversation.prompt() && lineup.startsAlone(candidate)) {
      record(open(candidate, conversation));
    } else {
      Threads.startVirtual("weft-connect", () -> results.offer(open(candidate, conversation)));
    }
  }

  /** Returns the unstarted candidates that differ from this one only in the paths that it races. */
  private IntStream kindred(Conversation conversation) {
    if (!conversation.plan.moves()) {
      return IntStream.empty();
    }
    List<Assembly.Layer> top = conversation.plan.lasting();
    return IntStream.range(0, runners.length)
        .filter(
            i -> runners[i] == null && Mount.below(top, lineup.candidates().get(i)).isPresent());
  }

  private Result open(int candidate, Conversation conversation) {
    try {
      conversation.open();
      Optional<String> outdated = errand.whyOutdated(conversation.plan.assembly());
      if (outdated.isPresent()) {
        // The path works, and may serve under other layers.
        throw conversation.abort(new Refusal(Refusal.Kind.DECLINED, outdated.get()));
      }
      return new Result(candidate, null);
    } catch (Refusal e) {
      return new Result(candidate, e);
    }
  }

  private void await(long nanos) throws IOException {
    Result result = results.take(errand.deadline(), clock, nanos);
    if (result == null && errand.deadline().expired()) {
      // The layers have the same deadline, and get a moment to give their own, better reasons.
      result = results.take(Deadline.after(Duration.ofMillis(200)));
      for (int i = 0; result == null && i < runners.length; i++) {
        record(new Result(i, new Refusal(Refusal.Kind.ASSEMBLY, "it did not open in time")));
      }
    }
    if (result != null) {
      record(result);
    }
  }

  private void record(Result result) throws IOException {
    Runner runner = runners[result.candidate()];
    if (runner == null || runner.ended) {
      return;
    }
    runner.endNanos = clock.nanos();
    runner.ended = true;
    Refusal refusal = result.refusal();
    runner.refusal = refusal;
    if (refusal == null) {
      race.ready(result.candidate(), runner.endNanos);
      for (int i = 0; i < result.candidate(); i++) {
        race.rate(i, errand.memory().reputation(lineup.candidates().get(i)));
        race.allow(i, errand.settleNanos(lineup.candidates().get(i)));
      }
    } else if (Thread.currentThread().isInterrupted()) {
      throw Threads.interrupted();
    } else if (!refusal.spareOthers()) {
      throw refusal;
    } else {
      race.lost(result.candidate());
      if (refusal.kind != Refusal.Kind.DECLINED) {
        noteLoss(result.candidate(), runner);
      } else if (runner.conversation != null) {
        // No path was tried, and the peer may take the same layers over another.
        kindred(runner.conversation)
            .filter(
                i ->
                    refusal.alternatives.isEmpty()
                        || refusal.alternatives.contains(lineup.candidates().get(i)))
            .forEach(other -> race.setAside(other, false));
      }
    }
  }

  private Conversation handOver(int candidate) {
    Runner leader = requireNonNull(runners[candidate]);
    leader.handedOver = true;
    withdrawFrom(candidate + 1);
    // Rivals of a movable leader have not even had a grace.
    noteSilence(candidate, over || !errand.movable());
    if (tellsOfThePath(leader)) {
      errand.memory().won(lineup.candidates().get(candidate));
    }
    return requireNonNull(leader.conversation);
  }

  /** Notes those before {@code end} that are still opening, as lost for now or only as doubtful. */
  private void noteSilence(int end, boolean lost) {
    for (int i = 0; i < end; i++) {
      Runner runner = runners[i];
      if (runner == null || runner.ended) {
        continue;
      }
      if (lost) {
        noteLoss(i, runner);
      } else {
        errand.memory().doubt(lineup.candidates().get(i));
      }
    }
  }

  private void noteLoss(int candidate, Runner runner) {
    if (tellsOfThePath(runner)) {
      errand
          .memory()
          .lost(lineup.candidates().get(candidate), loser(candidate, runner), runner.startNanos);
    }
  }

  /** A near peer's prompt stacks are as quick to try as to look up. */
  private boolean tellsOfThePath(Runner runner) {
    return !errand.fixed()
        && runner.conversation != null
        && !(runner.conversation.prompt() && errand.near());
  }

  private void withdrawFrom(int first) {
    for (int i = first; i < runners.length; i++) {
      Runner runner = runners[i];
      if (runner != null
          && runner.conversation != null
          && !runner.handedOver
          && runner.refusal == null) {
        runner.refusal = new Refusal(Refusal.Kind.ASSEMBLY, reason(runner));
        runner.endNanos = clock.nanos();
        runner.ended = true;
        runner.conversation.abort(runner.refusal);
      }
    }
  }

  private static String reason(Runner runner) {
    if (runner.refusal != null) {
      return runner.refusal.reason();
    }
    return runner.ended ? "a better one worked" : "it was still opening when another won";
  }

  private Attempt loser(int candidate, Runner runner) {
    long end = runner.ended ? runner.endNanos : clock.nanos();
    String assembly = lineup.candidates().get(candidate).toString();
    return new Loser(assembly, reason(runner), Duration.ofNanos(end - runner.startNanos));
  }

  /** Returns the candidates that have not led, but for those that were not needed. */
  List<Attempt> losers() {
    List<Attempt> losers = new ArrayList<>();
    for (int i = 0; i < runners.length; i++) {
      Runner runner = runners[i];
      if (runner != null && runner.refusal != null && !runner.refusal.attempts.isEmpty()) {
        losers.addAll(runner.refusal.attempts);
      } else if (runner != null && !runner.handedOver) {
        losers.add(loser(i, runner));
      } else if (runner == null && !lineup.postponed().isEmpty()) {
        Optional.ofNullable(lineup.postponed().get(lineup.candidates().get(i)))
            .ifPresent(losers::add);
      }
    }
    return losers;
  }

  /** Returns what the peer asked for instead of the candidates. */
  List<Assembly> alternatives() {
    return Arrays.stream(runners)
        .flatMap(
            r -> r == null || r.refusal == null ? Stream.empty() : r.refusal.alternatives.stream())
        .filter(assembly -> !lineup.candidates().contains(assembly))
        .distinct()
        .toList();
  }
}
