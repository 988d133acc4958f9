package io.weft.runtime.session;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.negotiate.PathSlot;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRole;
import io.weft.runtime.peer.ControlReconnector;
import io.weft.runtime.select.ConnectRequest;
import io.weft.runtime.select.StackSelector;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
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
 * Finds the paths for one {@link PathSlot}: the first, a replacement after a failure, and a direct
 * one while the stream is relayed. Only the initiator races and chooses, so searches cannot
 * collide. The acceptor reports stalls, and learns from the answer whether the initiator is still
 * there.
 */
final class PathSearch {
  private static final Log LOG = Log.named("io.weft");

  /** Longer than a race takes to settle. The interval then doubles each time. */
  private static final Duration FIRST_UPGRADE_INTERVAL = Duration.ofSeconds(5);

  private static final Duration MAX_UPGRADE_INTERVAL = Duration.ofMinutes(1);
  private static final Duration UPGRADE_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration REPAIR_TIMEOUT = Duration.ofSeconds(10);

  /** The first race times out this much before the connect, so that the error lists its reasons. */
  private static final long MARGIN_NANOS = 300_000_000;

  /** A path that the initiator has left breaks a moment before the acceptor hears of the next. */
  private static final Duration STALL_REPORT_DELAY = Duration.ofMillis(100);

  private static final Duration STALL_REPORT_INTERVAL = Duration.ofSeconds(1);

  private final StackNegotiation parent;
  private final ConnectRequest connect;
  private final StackSelector selector;
  private final ControlReconnector control;
  private final Clock clock;
  private final StackRole.Path role;
  private final PathSlot slot;
  private final PathRanking ranking;
  private final Duration rejoinTime;

  /** Whether it is for a lane that joins an open stack, which can do without it. */
  private final boolean late;

  /** Takes the request for the first path. Its candidates are those of all later races too. */
  PathSearch(
      StackNegotiation parent,
      StackRole.Path role,
      PathSlot slot,
      ConnectRequest connect,
      StackSelector selector,
      ControlReconnector control) {
    this.parent = parent;
    this.role = role;
    this.slot = slot;
    this.connect = connect;
    this.selector = selector;
    this.control = control;
    this.clock = connect.clock();
    this.rejoinTime = ControlReconnector.rejoinTime(parent.pathTimeout());
    this.late = parent.link().isPresent();
    this.ranking = new PathRanking(connect.candidates(), clock::nanos);
  }

  /** Returns the stacks that {@code policy} lists for that path, with {@code own} among them. */
  static List<Assembly> candidates(
      StackPolicy policy, StackNegotiation parent, StackRole.Path role, Assembly own) {
    List<Assembly> listed = parent.fixed ? List.of() : policy.candidates(parent.request);
    return Stream.concat(
            listed.stream().flatMap(whole -> role.within(whole).stream()), Stream.of(own))
        .distinct()
        .toList();
  }

  /** Returns this end's part of the search. The initiator's connect waits for the first path. */
  Setup.Task task() {
    if (!parent.initiator) {
      return this::runAcceptor;
    }
    CompletableFuture<List<Attempt>> first = new CompletableFuture<>();
    parent.paths.addFirstPath(first);
    return () -> runInitiator(first, connect.deadline());
  }

  /** Runs at the initiator until it is interrupted or the slot ends. */
  private void runInitiator(CompletableFuture<List<Attempt>> first, Deadline deadline)
      throws IOException {
    long left = deadline.remainingNanos();
    Duration time = Duration.ofNanos(Math.max(left / 2, left - MARGIN_NANOS));
    try {
      first.complete(
          role.withWholeAssemblies(
              race(late ? control.channel() : parent.channel, ranking.ranked(), time)));
    } catch (IOException e) {
      SetupException why =
          e instanceof ConnectFailedException failed
              ? SetupException.afterTrying(role.withWholeAssemblies(failed.attempts()))
              : SetupException.of(e);
      if (!late) {
        throw parent.abort(why);
      }
      slot.end(why.reason());
      first.complete(List.of());
      throw why;
    }
    for (Duration pause = FIRST_UPGRADE_INTERVAL; ; ) {
      if (slot.awaitFailure(pause.toNanos())) {
        ranking.failed();
        repair();
        pause = FIRST_UPGRADE_INTERVAL;
      } else {
        pause = Collections.min(List.of(pause.multipliedBy(2), MAX_UPGRADE_INTERVAL));
        if (slot.isRelayed()) {
          Threads.startVirtual("weft-path-upgrade", this::tryUpgrade);
        }
      }
    }
  }

  private void repair() throws IOException {
    Backoff backoff = new Backoff(Duration.ofSeconds(1));
    while (slot.needsRepair()) {
      try {
        SignalChannel channel = control.reconnect(rejoinTime);
        if (slot.needsRepair()) {
          connect.history().clear(); // What was true of the network may be so no longer.
          race(channel, ranking.ranked(), REPAIR_TIMEOUT);
        }
      } catch (IOException e) {
        recordFailure(e);
        backoff.pause(Deadline.NONE);
      }
    }
  }

  private void tryUpgrade() {
    List<Assembly> stacks = ranking.ranked();
    Assembly old = slot.stack().orElse(stacks.getFirst());
    List<Assembly> better = stacks.subList(0, stacks.indexOf(old));
    try {
      if (!better.isEmpty()) {
        race(control.channel(), better, UPGRADE_TIMEOUT);
        control.moveOffDriver(old.driver().component());
      }
    } catch (IOException e) {
      LOG.debug("found no better path to " + connect.request().peer(), e);
    }
  }

  /** Offers the slot each leader of a race, and returns those that had lost when the first led. */
  private List<Attempt> race(SignalChannel channel, List<Assembly> among, Duration time)
      throws IOException {
    StackSelector.LeaderHandler<List<Attempt>> handler =
        (leader, losers, _) -> {
          if (leader.offerAsPath(slot, ranking.ranked())) {
            ranking.movedTo(leader.plan.assembly());
          }
          return losers;
        };
    return selector.select(connect.again(channel, among, time), handler, handler);
  }

  /** Runs at the acceptor until it is interrupted or the slot ends. */
  private void runAcceptor() throws IOException {
    while (slot.awaitFailure(Long.MAX_VALUE)) {
      clock.sleep(STALL_REPORT_DELAY);
      if (!control.connected()) {
        // The initiator is likely to be calling, and a call from here would only cross its own.
        clock.sleep(STALL_REPORT_INTERVAL);
      }
      if (slot.needsRepair()) {
        try {
          SignalChannel channel = control.reconnect(rejoinTime);
          if (slot.needsRepair()) {
            channel.send(new Signal.Stalled(parent.id, role.layerId(), slot.pathId()));
          }
        } catch (IOException e) {
          recordFailure(e);
        }
        clock.sleep(STALL_REPORT_INTERVAL);
      }
    }
  }

  private void recordFailure(IOException failure) {
    if (SetupException.is(failure, SetupException.Kind.GONE)) {
      slot.end(Text.reason(failure));
    } else {
      slot.recordObstacle(Text.reason(failure));
    }
  }
}
