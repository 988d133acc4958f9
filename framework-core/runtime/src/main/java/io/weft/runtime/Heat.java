package io.weft.runtime;

import io.weft.Attempt;
import io.weft.site.Request;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one {@link Race} between real stacks, on behalf of the calling thread. */
final class Heat {
  private record Result(int candidate, @Nullable Refusal refusal) {}

  private record Loser(String assembly, String reason, Duration time) implements Attempt {}

  private static final class Runner {
    final long startNanos = System.nanoTime();
    @Nullable Conversation conversation;
    @Nullable Refusal refusal;
    long endNanos;
  }

  private final Broker broker;
  private final Carrier carrier;
  private final Request request;
  private final List<Assembly> candidates;
  private final boolean fixed;
  private final Deadline deadline;
  private final Race race;
  private final List<Runner> runners = new ArrayList<>();
  private final Mailbox<Result> results = new Mailbox<>();

  Heat(
      Broker broker,
      Carrier carrier,
      Request request,
      List<Assembly> candidates,
      boolean fixed,
      int favourite,
      Deadline deadline) {
    this.broker = broker;
    this.carrier = carrier;
    this.request = request;
    this.candidates = candidates;
    this.fixed = fixed;
    this.deadline = deadline;
    this.race = new Race(candidates.size(), favourite);
  }

  /**
   * Returns the winner, ready to be committed, or nothing if every assembly failed.
   *
   * @throws Refusal if something failed that no other assembly would mend
   */
  Optional<Conversation> run() throws IOException {
    Conversation winner = null;
    try {
      winner = decide();
      return Optional.ofNullable(winner);
    } finally {
      withdrawAllBut(winner);
    }
  }

  private @Nullable Conversation decide() throws IOException {
    while (true) {
      switch (race.next(System.nanoTime())) {
        case Race.Start(int candidate) -> start(candidate);
        case Race.Wait(long nanos) -> {
          Result result = results.take(deadline.atMost(Duration.ofNanos(nanos)));
          if (result != null) {
            record(result);
          } else if (deadline.expired()) {
            giveUpWaiting();
          }
        }
        case Race.Win(int candidate) -> {
          return runners.get(candidate).conversation;
        }
        case Race.AllLost() -> {
          return null;
        }
      }
    }
  }

  private void start(int candidate) throws IOException {
    Runner runner = new Runner();
    runners.add(runner);
    Conversation conversation;
    try {
      if (deadline.expired()) {
        throw new SocketTimeoutException("no time was left to try it");
      }
      conversation = broker.initiate(carrier, request, candidates.get(candidate), fixed, deadline);
    } catch (IOException e) {
      record(new Result(candidate, Refusal.of(e)));
      return;
    }
    runner.conversation = conversation;
    if (conversation.plan.prompt()) {
      record(open(candidate, conversation));
    } else {
      Background.start("connect", () -> results.offer(open(candidate, conversation)));
    }
  }

  private static Result open(int candidate, Conversation conversation) {
    try {
      conversation.open();
      return new Result(candidate, null);
    } catch (Refusal e) {
      return new Result(candidate, e);
    }
  }

  private void record(Result result) throws IOException {
    Runner runner = runners.get(result.candidate());
    if (runner.endNanos != 0) {
      return;
    }
    runner.endNanos = System.nanoTime();
    runner.refusal = result.refusal();
    if (runner.refusal == null) {
      race.ready(result.candidate(), runner.endNanos);
    } else if (Thread.currentThread().isInterrupted()) {
      throw Background.interrupted();
    } else if (runner.refusal.kind == Refusal.Kind.ASSEMBLY) {
      race.lost(result.candidate());
    } else {
      throw runner.refusal;
    }
  }

  /** The layers have the same deadline, and get a moment to give their own, better reasons. */
  private void giveUpWaiting() throws IOException {
    Result late = results.take(Deadline.after(Duration.ofMillis(200)));
    if (late != null) {
      record(late);
      return;
    }
    for (int i = 0; i < runners.size(); i++) {
      record(new Result(i, new Refusal(Refusal.Kind.ASSEMBLY, "it did not open in time")));
    }
  }

  private void withdrawAllBut(@Nullable Conversation winner) {
    for (Runner runner : runners) {
      Conversation conversation = runner.conversation;
      if (conversation == null || conversation.equals(winner)) {
        continue;
      }
      if (runner.refusal == null) {
        String reason =
            runner.endNanos == 0 ? "it was still opening when another won" : "a better one worked";
        runner.refusal = new Refusal(Refusal.Kind.ASSEMBLY, reason);
        runner.endNanos = System.nanoTime();
      }
      conversation.abort(runner.refusal);
    }
  }

  /** Returns the candidates that were started and did not win. */
  List<Attempt> losers() {
    List<Attempt> losers = new ArrayList<>();
    for (int i = 0; i < runners.size(); i++) {
      Runner runner = runners.get(i);
      if (runner.refusal != null) {
        Duration time = Duration.ofNanos(runner.endNanos - runner.startNanos);
        losers.add(new Loser(candidates.get(i).toString(), runner.refusal.reason(), time));
      }
    }
    return losers;
  }

  /** Returns what the peer asked for instead of the candidates. */
  List<Assembly> alternatives() {
    return runners.stream()
        .flatMap(r -> r.refusal == null ? Stream.empty() : r.refusal.alternatives.stream())
        .filter(assembly -> !candidates.contains(assembly))
        .distinct()
        .toList();
  }
}
