package io.weft.runtime;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.site.StackPolicy;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Setup;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Keeps a {@link PathSlot} supplied. The initiator alone races and chooses, so searches cannot
 * cross. The acceptor only tells it of trouble, and finds out that way whether it is still there.
 */
final class PathSearch {
  private static final Log LOG = Log.named("io.weft");

  /** Longer than a race takes to settle. Each wait after that is twice as long. */
  private static final Duration FIRST_LOOK = Duration.ofSeconds(5);

  private static final Duration LONGEST_BETWEEN_LOOKS = Duration.ofMinutes(1);
  private static final Duration TIME_PER_LOOK = Duration.ofSeconds(5);
  private static final Duration TIME_PER_REPAIR = Duration.ofSeconds(10);

  /**
   * The first race ends this much before the connect does, so that its reasons are the ones told.
   */
  private static final long MARGIN_NANOS = 300_000_000;

  /** A path that the initiator has left breaks a moment before the acceptor hears of the next. */
  private static final Duration BEFORE_COMPLAINING = Duration.ofMillis(100);

  private static final Duration BETWEEN_COMPLAINTS = Duration.ofSeconds(1);

  private final Conversation parent;
  private final Errand errand;
  private final PathSelector selector;
  private final Lifeline control;
  private final Clock clock;
  private final Mount.Path mount;
  private final PathSlot slot;
  private final PathRanking ranking;
  private final Duration timeToReturn;

  /** Whether it is for a lane that joins an open stack, which can do without it. */
  private final boolean late;

  /** Takes the request for the first path. Its candidates are those of all later races too. */
  PathSearch(
      Conversation parent,
      Mount.Path mount,
      PathSlot slot,
      Errand errand,
      PathSelector selector,
      Lifeline control) {
    this.parent = parent;
    this.mount = mount;
    this.slot = slot;
    this.errand = errand;
    this.selector = selector;
    this.control = control;
    this.clock = errand.clock();
    this.timeToReturn = Lifeline.timeToReturn(parent.pathTimeout());
    this.late = parent.link().isPresent();
    this.ranking = new PathRanking(errand.listed(), clock::nanos);
  }

  /** Returns the stacks that {@code policy} lists for that path, with {@code own} among them. */
  static List<Assembly> candidates(
      StackPolicy policy, Conversation parent, Mount.Path mount, Assembly own) {
    List<Assembly> listed = parent.fixed ? List.of() : policy.candidates(parent.request);
    return Stream.concat(
            listed.stream().flatMap(whole -> mount.within(whole).stream()), Stream.of(own))
        .distinct()
        .toList();
  }

  /** Returns this end's part of the search. The initiator's connect waits for the first path. */
  Setup.Task task() {
    if (!parent.initiator) {
      return this::follow;
    }
    CompletableFuture<List<Attempt>> first = new CompletableFuture<>();
    parent.branches().expect(first);
    return () -> lead(first, errand.deadline());
  }

  /** Runs at the initiator until it is interrupted or the slot ends. */
  private void lead(CompletableFuture<List<Attempt>> first, Deadline deadline) throws IOException {
    long left = deadline.remainingNanos();
    Duration time = Duration.ofNanos(Math.max(left / 2, left - MARGIN_NANOS));
    try {
      first.complete(
          mount.name(race(late ? control.carrier() : parent.carrier, ranking.now(), time)));
    } catch (IOException e) {
      Refusal why =
          e instanceof ConnectFailedException failed
              ? Refusal.afterTrying(mount.name(failed.attempts()))
              : Refusal.of(e);
      if (!late) {
        throw parent.abort(why);
      }
      slot.end(why.reason());
      first.complete(List.of());
      throw why;
    }
    for (Duration pause = FIRST_LOOK; ; ) {
      if (slot.awaitTrouble(pause.toNanos())) {
        ranking.failed();
        repair();
        pause = FIRST_LOOK;
      } else {
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_BETWEEN_LOOKS));
        if (slot.poor()) {
          Threads.startVirtual("weft-look", this::lookForBetter);
        }
      }
    }
  }

  private void repair() throws IOException {
    Backoff backoff = new Backoff(Duration.ofSeconds(1));
    while (slot.troubled()) {
      try {
        Carrier carrier = control.revive(timeToReturn);
        if (slot.troubled()) {
          errand.memory().clear(); // What was true of the network may be so no longer.
          race(carrier, ranking.now(), TIME_PER_REPAIR);
        }
      } catch (IOException e) {
        note(e);
        backoff.pause(Deadline.NONE);
      }
    }
  }

  private void lookForBetter() {
    List<Assembly> stacks = ranking.now();
    Assembly old = slot.stack().orElse(stacks.getFirst());
    List<Assembly> better = stacks.subList(0, stacks.indexOf(old));
    try {
      if (!better.isEmpty()) {
        race(control.carrier(), better, TIME_PER_LOOK);
        control.leave(old.driver().component());
      }
    } catch (IOException e) {
      LOG.debug("found no better path to " + errand.request().peer(), e);
    }
  }

  /** Offers the slot each leader of a race, and returns those that had lost when the first led. */
  private List<Attempt> race(Carrier carrier, List<Assembly> among, Duration time)
      throws IOException {
    PathSelector.Taker<List<Attempt>> taker =
        (leader, losers, _) -> {
          if (leader.offerAsPath(slot, ranking.now())) {
            ranking.movedTo(leader.plan.assembly());
          }
          return losers;
        };
    return selector.select(errand.again(carrier, among, time), taker, taker);
  }

  /** Runs at the acceptor until it is interrupted or the slot ends. */
  private void follow() throws IOException {
    while (slot.awaitTrouble(Long.MAX_VALUE)) {
      clock.sleep(BEFORE_COMPLAINING);
      if (!control.connected()) {
        // The initiator is likely to be calling, and a call from here would only cross its own.
        clock.sleep(BETWEEN_COMPLAINTS);
      }
      if (slot.troubled()) {
        try {
          Carrier carrier = control.revive(timeToReturn);
          if (slot.troubled()) {
            carrier.send(new Signal.Stalled(parent.id, mount.layerId(), slot.pathId()));
          }
        } catch (IOException e) {
          note(e);
        }
        clock.sleep(BETWEEN_COMPLAINTS);
      }
    }
  }

  private void note(IOException failure) {
    if (Refusal.is(failure, Refusal.Kind.GONE)) {
      slot.end(Text.reason(failure));
    } else {
      slot.noteObstacle(Text.reason(failure));
    }
  }
}
