package io.weft.runtime.session;

import io.weft.Attempt;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.StackPlan;
import io.weft.runtime.negotiate.SharedLink;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.peer.RaceHistory;
import io.weft.runtime.select.RaceOutcome;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the races to one peer that were won by a stream of a shared link. While another race
 * would end the same way, a connect repeats that result in band. Thread-safe.
 */
final class WarmRoutes {
  private static final int MAX_ROUTES = 1024;

  /** What the candidates of a connect depend on, besides the rules and where the peer is. */
  record Key(String service, Optional<Assembly> only, boolean prefersShared) {}

  /** The winner of a race, and the rules by which it won. */
  record Route(
      SharedLink sharedLink,
      StackRequest request,
      StackPlan plan,
      List<Attempt> losers,
      RaceOutcome outcome,
      StackPolicy policy,
      long wonNanos) {}

  private final LocalNode local;
  private final PeerProcess peer;
  private final Map<Key, Route> routes = new ConcurrentHashMap<>();

  WarmRoutes(LocalNode local, PeerProcess peer) {
    this.local = local;
    this.peer = peer;
  }

  /** Keeps the winner of a race that began under {@code policy}, if it can be repeated. */
  void remember(
      Key key,
      StackPolicy policy,
      StackNegotiation winner,
      List<Attempt> losers,
      RaceOutcome outcome) {
    SharedLink sharedLink = winner.sharedLink();
    if (sharedLink == null || !winner.plan.opensInBand() || !peer.history.settled().isDone()) {
      return;
    }
    if (routes.size() >= MAX_ROUTES) {
      routes.clear();
    }
    long now = local.clock().nanos();
    routes.put(
        key, new Route(sharedLink, winner.request, winner.plan, losers, outcome, policy, now));
    if (sharedLink.negotiation.ended.isDone()) {
      forget(sharedLink);
    }
  }

  @Nullable Route find(Key key) {
    Route route = routes.get(key);
    boolean holds =
        route != null
            && route.policy.equals(local.policy())
            && route.request.locality() == peer.location().nat().locality()
            && (route.losers.isEmpty()
                || !local.clock().hasPassed(RaceHistory.LOSS_LIFETIME, route.wonNanos))
            && route.sharedLink.takesProposals();
    return holds ? route : null;
  }

  void forget(Key key) {
    routes.remove(key);
  }

  /** Drops the routes of a shared link that has ended, which refer to its components. */
  void forget(SharedLink ended) {
    routes.values().removeIf(route -> route.sharedLink.equals(ended));
  }
}
