package io.weft.runtime;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.site.Policy;
import io.weft.site.Request;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Chooses a stack: races the candidates, and remembers for each site which one won. */
final class PathSelector {
  private static final Duration MEMORY = Duration.ofMinutes(5);
  private static final int MAX_SITES_REMEMBERED = 1024;

  /** The stack to commit, and the ones that lost to it. */
  record Selection(Conversation winner, List<Attempt> losers) {}

  private record Favourite(Assembly assembly, Deadline forgotten) {}

  private final Map<String, Favourite> favourites = new ConcurrentHashMap<>();

  /**
   * Opens the best stack that works.
   *
   * @param only the one stack to use, or nothing to go by the rules
   * @throws ConnectFailedException if no assembly works
   * @throws Refusal if something else stands in the way
   */
  Selection select(
      Broker broker, Carrier carrier, Request request, Optional<Assembly> only, Deadline deadline)
      throws IOException {
    Policy policy = broker.local.policy();
    String site = request.peer().site();
    List<Assembly> candidates = only.isPresent() ? List.of(only.get()) : policy.candidates(request);
    Heat heat =
        new Heat(
            broker,
            carrier,
            request,
            candidates,
            only.isPresent(),
            favourite(site, candidates),
            deadline);
    Optional<Conversation> winner = heat.run();
    List<Attempt> losers = heat.losers();
    if (winner.isEmpty() && only.isEmpty()) {
      // The peer's rules may insist on a stack that ours accept but would not have offered.
      List<Assembly> offers =
          heat.alternatives().stream()
              .filter(assembly -> policy.whyUnlisted(request, assembly).isEmpty())
              .toList();
      heat = new Heat(broker, carrier, request, offers, false, -1, deadline);
      winner = heat.run();
      losers.addAll(heat.losers());
    }
    if (only.isEmpty()) {
      remember(site, winner);
    }
    if (winner.isEmpty()) {
      throw new ConnectFailedException(
          ConnectFailedException.Reason.NO_PATH,
          request.service() == null
              ? "no assembly can carry a control channel to " + request.peer() + ":"
              : "no assembly can reach " + request.peer() + ":" + request.service() + ":",
          losers);
    }
    return new Selection(winner.get(), losers);
  }

  private int favourite(String site, List<Assembly> candidates) {
    Favourite favourite = favourites.get(site);
    return favourite == null || favourite.forgotten().expired()
        ? -1
        : candidates.indexOf(favourite.assembly());
  }

  private void remember(String site, Optional<Conversation> winner) {
    if (winner.isEmpty()) {
      favourites.remove(site);
    } else if (!winner.get().plan.prompt()) {
      // A prompt winner says where one peer runs, and nothing of the way to its site.
      if (favourites.size() >= MAX_SITES_REMEMBERED) {
        favourites.clear();
      }
      favourites.put(site, new Favourite(winner.get().plan.assembly(), Deadline.after(MEMORY)));
    }
  }
}
