package io.weft.runtime;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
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

/** Chooses a stack: races the candidates, and remembers for each site which one won. */
final class PathSelector {
  private static final Log LOG = Log.named("io.weft");
  private static final Duration MEMORY = Duration.ofMinutes(5);
  private static final int MAX_SITES_REMEMBERED = 1024;

  private record Favourite(Assembly assembly, long nanos) {}

  private final Map<String, Favourite> favourites = new ConcurrentHashMap<>();

  /** Takes over a stack that leads its race, and commits or aborts it. */
  interface Taker<T> {
    T take(Conversation leader, List<Attempt> losers, Outlook outlook) throws Refusal;
  }

  /**
   * Opens the best stack that works soon, and returns what {@code first} makes of it. The race may
   * go on in the background.
   *
   * @param later gets each better stack that opens before the race has settled
   * @throws ConnectFailedException if no assembly works
   * @throws Refusal if something else stands in the way
   */
  <T> T select(Errand errand, Taker<T> first, Taker<?> later) throws IOException {
    List<Assembly> candidates = new ArrayList<>(errand.listed());
    // If all would be left out, their drivers say best what is missing.
    if (candidates.removeIf(errand::leavesOut) && candidates.isEmpty()) {
      candidates = errand.listed();
    }
    Heat heat = heat(errand, candidates);
    Optional<Conversation> leader = heat.nextLeader();
    List<Attempt> losers = heat.losers();
    if (leader.isEmpty()) {
      // The peer's rules may insist on a stack that ours accept but would not have offered.
      heat = heat(errand, errand.acceptable(heat.alternatives()));
      leader = heat.nextLeader();
      losers.addAll(heat.losers());
    }
    if (leader.isEmpty()) {
      throw noPath(errand, losers);
    }
    Outlook outlook = new Outlook(errand.memory(), heat.lineup, leader.get().plan.assembly());
    CompletableFuture<Boolean> settled = heat.isOver() ? null : new CompletableFuture<>();
    if (settled != null) {
      errand.memory().follow(settled);
    }
    remember(errand, leader.get());
    try {
      return first.take(leader.get(), losers, outlook);
    } finally {
      if (settled != null) {
        Heat rest = heat;
        Threads.startVirtual("weft-settle", () -> settle(errand, rest, later, outlook, settled));
      }
    }
  }

  private void settle(
      Errand errand,
      Heat heat,
      Taker<?> later,
      Outlook outlook,
      CompletableFuture<Boolean> settled) {
    try {
      while (!heat.isOver()) {
        try {
          Conversation leader = heat.nextLeader().orElse(null);
          if (leader != null) {
            outlook.improve(leader.plan.assembly());
            remember(errand, leader);
            later.take(leader, List.of(), outlook);
          }
        } catch (IOException e) {
          LOG.debug("a better path to " + errand.request().peer() + " was not taken", e);
        }
      }
    } finally {
      settled.complete(true);
    }
  }

  private Heat heat(Errand errand, List<Assembly> candidates) {
    Favourite site = favourites.get(network(errand));
    Assembly winner =
        site == null || errand.clock().hasPassed(MEMORY, site.nanos()) ? null : site.assembly();
    return new Heat(errand, Lineup.of(candidates, errand::together, errand.memory(), winner));
  }

  /** This node's own site may be one person's machines, each on a network of its own. */
  private static String network(Errand errand) {
    Whereabouts where = errand.peer().location();
    String site = errand.request().peer().site();
    return where.sameSite() && !errand.near() ? site + " " + where.peerObserved() : site;
  }

  private void remember(Errand errand, Conversation leader) {
    // A winner that is prompt or stays on the host says where one peer runs, and nothing of the way
    // to its site. One that moves has a race of its own below.
    if (!errand.fixed()
        && !leader.prompt()
        && !leader.plan.moves()
        && !errand.staysOnTheHost(leader.plan.assembly())) {
      if (favourites.size() >= MAX_SITES_REMEMBERED) {
        favourites.clear();
      }
      favourites.put(
          network(errand), new Favourite(leader.plan.assembly(), errand.clock().nanos()));
    }
  }

  private ConnectFailedException noPath(Errand errand, List<Attempt> losers) {
    StackRequest request = errand.request();
    if (!errand.fixed()) {
      favourites.remove(network(errand));
    }
    return new ConnectFailedException(
        ConnectFailedException.Reason.NO_PATH,
        request.service() == null
            ? "no assembly can carry a control channel to " + request.peer() + ":"
            : "no assembly can reach " + request.peer() + ":" + request.service() + ":",
        losers);
  }
}
