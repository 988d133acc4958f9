package io.weft.rendezvous;

import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tables of all known servers, and the shortest routes to those servers. Guarded by the {@link
 * Directory}.
 */
final class Ledgers {
  static final int MAX_SERVERS = 1024;

  private static final int SERVERS_PER_TICKET = MAX_SERVERS / 4 * 3;
  private static final int LINES_PER_TICKET = TableRow.MAX_ROWS / 4 * 3;

  /** How long an unreachable server's table is kept, so that it need not be sent again. */
  private static final Duration KEPT_FOR = Duration.ofMinutes(10);

  final Ledger own;

  private final Map<Long, Ledger> all = new HashMap<>();

  /** The next hop to each reachable server. This server maps to itself. */
  private final Map<Long, Long> firstHops = new HashMap<>();

  /** When each unreachable server's table is evicted, the earliest first. */
  private final LinkedHashMap<Long, Deadline> unreachable = new LinkedHashMap<>();

  Ledgers(long self, ServerIdentity identity) {
    own = new Ledger(self, identity);
    all.put(self, own);
    findWays();
  }

  Collection<Ledger> all() {
    return all.values();
  }

  long version(long server) {
    Ledger ledger = all.get(server);
    return ledger == null ? 0 : ledger.version();
  }

  Optional<Ledger> find(long server) {
    return Optional.ofNullable(all.get(server));
  }

  /** Returns whether the route to that server was lost less than {@code time} ago. */
  boolean lostWithin(Ledger ledger, Duration time) {
    Deadline forgotten = unreachable.get(ledger.server);
    return forgotten != null && KEPT_FOR.toNanos() - forgotten.remainingNanos() < time.toNanos();
  }

  boolean reaches(Ledger ledger) {
    return firstHops.containsKey(ledger.server);
  }

  int lines() {
    return all.values().stream().mapToInt(Ledger::size).sum();
  }

  @Nullable Long firstHop(long server) {
    return firstHops.get(server);
  }

  /** Returns a server's table, and evicts unreachable servers' tables if it needs room to grow. */
  Ledger open(long server, ServerIdentity identity) throws Refusal {
    while (isFull(server, _ -> true, MAX_SERVERS, TableRow.MAX_ROWS)
        || isFull(
            server,
            other -> other.identity.ticket().equals(identity.ticket()),
            SERVERS_PER_TICKET,
            LINES_PER_TICKET)) {
      if (unreachable.isEmpty()) {
        throw new Refusal(
            "the grid is too large: the limits are %d servers and %d names, and for the servers of one ticket %d and %d"
                .formatted(MAX_SERVERS, TableRow.MAX_ROWS, SERVERS_PER_TICKET, LINES_PER_TICKET));
      }
      all.remove(unreachable.pollFirstEntry().getKey());
    }
    if (!all.containsKey(server)) {
      unreachable.put(server, Deadline.after(KEPT_FOR));
    }
    Ledger ledger = all.computeIfAbsent(server, _ -> new Ledger(server, identity));
    if (identity.serial() > ledger.identity.serial()) {
      ledger.identity = identity;
    }
    return ledger;
  }

  private boolean isFull(long server, Predicate<Ledger> counted, int servers, int lines) {
    List<Ledger> some = all.values().stream().filter(counted).toList();
    return some.size() >= servers + (all.containsKey(server) ? 1 : 0)
        || some.stream().mapToInt(Ledger::size).sum() >= lines;
  }

  void forgetOld() {
    while (!unreachable.isEmpty() && unreachable.firstEntry().getValue().expired()) {
      all.remove(unreachable.pollFirstEntry().getKey());
    }
  }

  /** Searches breadth first. Both ends must list a link, since a dead server retracts nothing. */
  void findWays() {
    firstHops.clear();
    firstHops.put(own.server, own.server);
    Deque<Ledger> frontier = new ArrayDeque<>(List.of(own));
    for (Ledger near; (near = frontier.poll()) != null; ) {
      for (long server : new TreeSet<>(near.neighbours())) {
        Ledger far = all.get(server);
        if (far != null && !reaches(far) && far.neighbours().contains(near.server)) {
          firstHops.put(
              server,
              near.server == own.server ? Long.valueOf(server) : firstHops.get(near.server));
          frontier.add(far);
        }
      }
    }
    unreachable.keySet().removeAll(firstHops.keySet());
    all.values().stream()
        .filter(ledger -> !reaches(ledger))
        .forEach(ledger -> unreachable.putIfAbsent(ledger.server, Deadline.after(KEPT_FOR)));
  }
}
