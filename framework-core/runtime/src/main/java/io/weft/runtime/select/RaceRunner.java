package io.weft.runtime.select;

import static java.util.Objects.requireNonNull;

import io.weft.Attempt;
import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRole;
import io.weft.runtime.peer.RaceHistory;
import io.weft.runtime.signal.FailedAttempt;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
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
 * Runs one race: it starts and aborts negotiations as a {@link RaceSchedule} directs, and records
 * the results in the peer's {@link RaceHistory}. One thread at a time drives it.
 */
final class RaceRunner {
  private record Result(int candidate, @Nullable SetupException refusal) {}

  private static final class Candidate {
    long startNanos;
    @Nullable StackNegotiation negotiation;
    @Nullable SetupException refusal;
    long endNanos;
    boolean ended;
    boolean handedOver;
  }

  final CandidateWaves waves;
  private final ConnectRequest connect;
  private final Clock clock;
  private final RaceSchedule schedule;
  private final @Nullable Candidate[] started;
  private final CloseableQueue<Result> results = new CloseableQueue<>();
  private boolean over;

  RaceRunner(ConnectRequest connect, CandidateWaves waves) {
    this.connect = connect;
    this.waves = waves;
    this.clock = connect.clock();
    this.schedule = new RaceSchedule(connect.movable(), waves.speculative(), waves.waves());
    this.started = new Candidate[waves.candidates().size()];
  }

  /**
   * Returns the first stack to use, and on later calls a better one, for the caller to commit or
   * abort. It returns nothing once there is none.
   *
   * @throws SetupException if something failed that no other assembly would avoid
   */
  Optional<StackNegotiation> nextLeader() throws IOException {
    try {
      while (!over) {
        switch (schedule.next(clock.nanos())) {
          case RaceSchedule.Start(int candidate) -> start(candidate);
          case RaceSchedule.Wait(long nanos) -> await(nanos);
          case RaceSchedule.Lead(int candidate, boolean last) -> {
            over = last;
            return Optional.of(handOver(candidate));
          }
          case RaceSchedule.Over() -> {
            over = true;
            recordPending(started.length, true);
          }
        }
      }
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      over = true;
      throw e;
    } finally {
      if (over) {
        abortFrom(0);
      }
    }
  }

  boolean isOver() {
    return over;
  }

  private void start(int candidate) throws IOException {
    Candidate entry = new Candidate();
    entry.startNanos = clock.nanos();
    started[candidate] = entry;
    StackNegotiation negotiation;
    try {
      negotiation = connect.initiate(waves.candidates().get(candidate));
    } catch (IOException e) {
      record(new Result(candidate, SetupException.of(e)));
      return;
    }
    entry.negotiation = negotiation;
    sameFixedLayers(negotiation).forEach(other -> schedule.setAside(other, true));
    if (negotiation.isPrompt() && waves.startsAlone(candidate)) {
      record(open(candidate, negotiation));
    } else {
      Threads.startVirtual("weft-connect", () -> results.offer(open(candidate, negotiation)));
    }
  }

  /** Returns the unstarted candidates that differ from this one only in the paths that it races. */
  private IntStream sameFixedLayers(StackNegotiation negotiation) {
    if (!negotiation.plan.moves()) {
      return IntStream.empty();
    }
    List<Assembly.Layer> top = negotiation.plan.fixedLayers();
    return IntStream.range(0, started.length)
        .filter(
            i -> started[i] == null && StackRole.below(top, waves.candidates().get(i)).isPresent());
  }

  private Result open(int candidate, StackNegotiation negotiation) {
    try {
      negotiation.open();
      Optional<String> outdated = connect.whyOutdated(negotiation.plan.assembly());
      if (outdated.isPresent()) {
        // The path works, and may serve under other layers.
        throw negotiation.abort(new SetupException(Kind.DECLINED, outdated.get()));
      }
      return new Result(candidate, null);
    } catch (SetupException e) {
      return new Result(candidate, e);
    }
  }

  private void await(long nanos) throws IOException {
    Result result = results.take(connect.deadline(), clock, nanos);
    if (result == null && connect.deadline().expired()) {
      // The layers have the same deadline, and get a moment to give their own, better reasons.
      result = results.take(Deadline.after(Duration.ofMillis(200)));
      for (int i = 0; result == null && i < started.length; i++) {
        record(new Result(i, new SetupException(Kind.ASSEMBLY, "it did not open in time")));
      }
    }
    if (result != null) {
      record(result);
    }
  }

  private void record(Result result) throws IOException {
    Candidate entry = started[result.candidate()];
    if (entry == null || entry.ended) {
      return;
    }
    entry.endNanos = clock.nanos();
    entry.ended = true;
    SetupException refusal = result.refusal();
    entry.refusal = refusal;
    if (refusal == null) {
      schedule.ready(result.candidate(), entry.endNanos);
      for (int i = 0; i < result.candidate(); i++) {
        schedule.rate(i, connect.history().rating(waves.candidates().get(i)));
        schedule.setSettleTime(i, connect.settleNanos(waves.candidates().get(i)));
      }
    } else if (Thread.currentThread().isInterrupted()) {
      throw Threads.interrupted();
    } else if (!refusal.concernsOneAssembly()) {
      throw refusal;
    } else {
      schedule.lost(result.candidate());
      if (refusal.kind != Kind.DECLINED) {
        recordLoss(result.candidate(), entry);
      } else if (entry.negotiation != null) {
        // No path was tried, and the peer may take the same layers over another.
        sameFixedLayers(entry.negotiation)
            .filter(
                i ->
                    refusal.alternatives.isEmpty()
                        || refusal.alternatives.contains(waves.candidates().get(i)))
            .forEach(other -> schedule.setAside(other, false));
      }
    }
  }

  private StackNegotiation handOver(int candidate) {
    Candidate leader = requireNonNull(started[candidate]);
    leader.handedOver = true;
    abortFrom(candidate + 1);
    // A movable leader is used at once, so better candidates have had no grace period yet.
    recordPending(candidate, over || !connect.movable());
    if (isWorthRecording(leader)) {
      connect.history().won(waves.candidates().get(candidate));
    }
    return requireNonNull(leader.negotiation);
  }

  /** Records the pending candidates before {@code end} as lost, or only as slow. */
  private void recordPending(int end, boolean lost) {
    for (int i = 0; i < end; i++) {
      Candidate entry = started[i];
      if (entry == null || entry.ended) {
        continue;
      }
      if (lost) {
        recordLoss(i, entry);
      } else {
        connect.history().markSlow(waves.candidates().get(i));
      }
    }
  }

  private void recordLoss(int candidate, Candidate entry) {
    if (isWorthRecording(entry)) {
      connect
          .history()
          .lost(waves.candidates().get(candidate), loser(candidate, entry), entry.startNanos);
    }
  }

  /**
   * A near peer's prompt stacks are not recorded, since trying them costs as little as a look-up.
   */
  private boolean isWorthRecording(Candidate entry) {
    return !connect.fixed()
        && entry.negotiation != null
        && !(entry.negotiation.isPrompt() && connect.isPeerNear());
  }

  private void abortFrom(int first) {
    for (int i = first; i < started.length; i++) {
      Candidate entry = started[i];
      if (entry != null
          && entry.negotiation != null
          && !entry.handedOver
          && entry.refusal == null) {
        entry.refusal = new SetupException(Kind.ASSEMBLY, reason(entry));
        entry.endNanos = clock.nanos();
        entry.ended = true;
        entry.negotiation.abort(entry.refusal);
      }
    }
  }

  private static String reason(Candidate entry) {
    if (entry.refusal != null) {
      return entry.refusal.reason();
    }
    return entry.ended ? "a better one worked" : "it was still opening when another won";
  }

  private Attempt loser(int candidate, Candidate entry) {
    long end = entry.ended ? entry.endNanos : clock.nanos();
    String assembly = waves.candidates().get(candidate).toString();
    return new FailedAttempt(assembly, reason(entry), Duration.ofNanos(end - entry.startNanos));
  }

  /** Returns the candidates that have not led, but for those that were not needed. */
  List<Attempt> losers() {
    List<Attempt> losers = new ArrayList<>();
    for (int i = 0; i < started.length; i++) {
      Candidate entry = started[i];
      if (entry != null && entry.refusal != null && !entry.refusal.attempts.isEmpty()) {
        losers.addAll(entry.refusal.attempts);
      } else if (entry != null && !entry.handedOver) {
        losers.add(loser(i, entry));
      } else if (entry == null && !waves.postponed().isEmpty()) {
        Optional.ofNullable(waves.postponed().get(waves.candidates().get(i)))
            .ifPresent(losers::add);
      }
    }
    return losers;
  }

  /** Returns the stacks that the peer suggested in place of the candidates. */
  List<Assembly> alternatives() {
    return Arrays.stream(started)
        .flatMap(
            r -> r == null || r.refusal == null ? Stream.empty() : r.refusal.alternatives.stream())
        .filter(assembly -> !waves.candidates().contains(assembly))
        .distinct()
        .toList();
  }
}
