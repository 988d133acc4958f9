package io.weft.runtime;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.internal.limit.Backoff;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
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
  private final Remote remote;
  private final Mount mount;
  private final PathSlot slot;
  private final PathRanking ranking;
  private final Duration timeToReturn;

  /** Whether it is for a lane that joins an open stack, which can do without it. */
  private final boolean late;

  /** Makes one for the stacks that the rules have at {@code mount}, {@code own} among them. */
  PathSearch(
      Conversation parent,
      Remote remote,
      Mount mount,
      PathSlot slot,
      Assembly own,
      Duration patience) {
    this.timeToReturn = Lifeline.timeToReturn(patience);
    this.parent = parent;
    this.late = parent.link().isPresent();
    this.remote = remote;
    this.mount = mount;
    this.slot = slot;
    List<Assembly> listed =
        parent.fixed ? List.of() : parent.broker.local.policy().candidates(parent.request);
    List<Assembly> stacks =
        Stream.concat(
                listed.stream().flatMap(whole -> mount.within(whole).stream()), Stream.of(own))
            .distinct()
            .toList();
    this.ranking = new PathRanking(stacks, System::nanoTime);
  }

  /** Runs at the initiator until it is interrupted or the slot ends. */
  void lead(CompletableFuture<List<Attempt>> first, Deadline deadline) throws IOException {
    long left = deadline.remainingNanos();
    Duration time = Duration.ofNanos(Math.max(left / 2, left - MARGIN_NANOS));
    try {
      first.complete(
          mount.name(race(late ? remote.carrier() : parent.carrier, ranking.now(), time)));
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
      if (slot.awaitTrouble(Deadline.after(pause))) {
        ranking.failed();
        repair();
        pause = FIRST_LOOK;
      } else {
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_BETWEEN_LOOKS));
        if (slot.poor()) {
          Background.start("look", this::lookForBetter);
        }
      }
    }
  }

  private void repair() throws IOException {
    Backoff backoff = new Backoff(Duration.ofSeconds(1));
    while (slot.troubled()) {
      try {
        Carrier carrier = remote.lifeline.revive(timeToReturn);
        if (slot.troubled()) {
          remote.peer.paths.clear(); // What was true of the network may be so no longer.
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
        race(remote.carrier(), better, TIME_PER_LOOK);
        remote.lifeline.leave(old.driver().component());
      }
    } catch (IOException e) {
      Log.debug("found no better path to " + remote.peer.name, e);
    }
  }

  /** Offers the slot each leader of a race, and returns those that had lost when the first led. */
  private List<Attempt> race(Carrier carrier, List<Assembly> among, Duration time)
      throws IOException {
    remote.peer.standing.check();
    Errand errand =
        new Errand(
            parent.broker,
            carrier,
            remote.peer.request(parent.request.service()),
            mount,
            among,
            parent.fixed,
            Deadline.after(time));
    PathSelector.Taker<List<Attempt>> taker =
        (leader, losers, _) -> {
          if (slot.offer(leader, ranking.now())) {
            ranking.movedTo(leader.plan.assembly());
          }
          return losers;
        };
    return remote.selector().select(errand, taker, taker);
  }

  /** Runs at the acceptor until it is interrupted or the slot ends. */
  void follow() throws IOException {
    while (slot.awaitTrouble(Deadline.NONE)) {
      Background.sleep(Deadline.after(BEFORE_COMPLAINING));
      if (!remote.connected()) {
        // The initiator is likely to be calling, and a call from here would only cross its own.
        Background.sleep(Deadline.after(BETWEEN_COMPLAINTS));
      }
      if (slot.troubled()) {
        try {
          Carrier carrier = remote.lifeline.revive(timeToReturn);
          if (slot.troubled()) {
            carrier.send(new Signal.Stalled(parent.id, mount.layer(), slot.pathId()));
          }
        } catch (IOException e) {
          note(e);
        }
        Background.sleep(Deadline.after(BETWEEN_COMPLAINTS));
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
