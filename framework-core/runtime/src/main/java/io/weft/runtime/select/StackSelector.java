package io.weft.runtime.select;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.signal.SetupException;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Chooses a stack by racing the candidates, and remembers the last winner for each site. */
public final class StackSelector {
  private static final Log LOG = Log.named("io.weft");
  private static final Duration SITE_WINNER_LIFETIME = Duration.ofMinutes(5);
  private static final int MAX_SITES_REMEMBERED = 1024;

  private record SiteWinner(Assembly assembly, long nanos) {}

  private final Map<String, SiteWinner> siteWinners = new ConcurrentHashMap<>();

  /** Takes over a stack that leads its race, and commits or aborts it. */
  public interface LeaderHandler<T> {
    T take(StackNegotiation leader, List<Attempt> losers, RaceOutcome outcome)
        throws SetupException;
  }

  /**
   * Opens the best stack that works soon, and returns the result of {@code first} for it. The race
   * may continue in the background.
   *
   * @param later gets each better stack that opens before the race has settled
   * @throws ConnectFailedException if no assembly works
   * @throws SetupException for a failure that does not depend on the assembly
   */
  public <T> T select(ConnectRequest connect, LeaderHandler<T> first, LeaderHandler<?> later)
      throws IOException {
    List<Assembly> candidates = new ArrayList<>(connect.candidates());
    // If all would be skipped, try them anyway: their drivers give the best error messages.
    if (candidates.removeIf(connect::skips) && candidates.isEmpty()) {
      candidates = connect.candidates();
    }
    RaceRunner race = newRace(connect, candidates);
    Optional<StackNegotiation> leader = race.nextLeader();
    List<Attempt> losers = race.losers();
    if (leader.isEmpty()) {
      // The peer's rules may insist on a stack that ours accept but would not have offered.
      race = newRace(connect, connect.acceptable(race.alternatives()));
      leader = race.nextLeader();
      losers.addAll(race.losers());
    }
    if (leader.isEmpty()) {
      throw noPath(connect, losers);
    }
    RaceOutcome outcome =
        new RaceOutcome(connect.history(), race.waves, leader.get().plan.assembly());
    CompletableFuture<Boolean> settled = race.isOver() ? null : new CompletableFuture<>();
    if (settled != null) {
      connect.history().trackRace(settled);
    }
    remember(connect, leader.get());
    try {
      return first.take(leader.get(), losers, outcome);
    } finally {
      if (settled != null) {
        RaceRunner rest = race;
        Threads.startVirtual("weft-settle", () -> settle(connect, rest, later, outcome, settled));
      }
    }
  }

  private void settle(
      ConnectRequest connect,
      RaceRunner race,
      LeaderHandler<?> later,
      RaceOutcome outcome,
      CompletableFuture<Boolean> settled) {
    try {
      while (!race.isOver()) {
        try {
          StackNegotiation leader = race.nextLeader().orElse(null);
          if (leader != null) {
            outcome.improve(leader.plan.assembly());
            remember(connect, leader);
            later.take(leader, List.of(), outcome);
          }
        } catch (IOException e) {
          LOG.debug("a better path to " + connect.request().peer() + " was not taken", e);
        }
      }
    } finally {
      settled.complete(true);
    }
  }

  private RaceRunner newRace(ConnectRequest connect, List<Assembly> candidates) {
    SiteWinner site = siteWinners.get(network(connect));
    Assembly winner =
        site == null || connect.clock().hasPassed(SITE_WINNER_LIFETIME, site.nanos())
            ? null
            : site.assembly();
    return new RaceRunner(
        connect, CandidateWaves.of(candidates, connect::startTogether, connect.history(), winner));
  }

  /**
   * Returns the key for site winners. One site may hold a person's machines on different networks.
   */
  private static String network(ConnectRequest connect) {
    PeerLocation where = connect.peer().location();
    String site = connect.request().peer().site();
    return where.sameSite() && !connect.isPeerNear() ? site + " " + where.peerObserved() : site;
  }

  private void remember(ConnectRequest connect, StackNegotiation leader) {
    // A winner that is prompt or stays on the host says where one peer runs, and nothing of the way
    // to its site. One that moves has a race of its own below.
    if (!connect.fixed()
        && !leader.isPrompt()
        && !leader.plan.moves()
        && !connect.staysOnTheHost(leader.plan.assembly())) {
      if (siteWinners.size() >= MAX_SITES_REMEMBERED) {
        siteWinners.clear();
      }
      siteWinners.put(
          network(connect), new SiteWinner(leader.plan.assembly(), connect.clock().nanos()));
    }
  }

  private ConnectFailedException noPath(ConnectRequest connect, List<Attempt> losers) {
    StackRequest request = connect.request();
    if (!connect.fixed()) {
      siteWinners.remove(network(connect));
    }
    return new ConnectFailedException(
        ConnectFailedException.Reason.NO_PATH,
        request.service() == null
            ? "no assembly can carry a control channel to " + request.peer() + ":"
            : "no assembly can reach " + request.peer() + ":" + request.service() + ":",
        losers);
  }
}
