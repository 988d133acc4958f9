package io.weft.rendezvous.federation;

import io.weft.rendezvous.connection.RefusedException;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tables of all known servers, and the shortest routes to those servers. Guarded by the {@link
 * Directory}.
 */
final class LinkStateDatabase {
  static final int MAX_SERVERS = 1024;

  private static final int SERVERS_PER_TICKET = MAX_SERVERS / 4 * 3;
  private static final int ROWS_PER_TICKET = TableRow.MAX_ROWS / 4 * 3;

  /** How long an unreachable server's table is kept, so that it need not be sent again. */
  private static final Duration RETENTION = Duration.ofMinutes(10);

  final ServerTable own;

  private final Map<Long, ServerTable> all = new HashMap<>();

  /** The next hop to each reachable server. This server maps to itself. */
  private final Map<Long, Long> nextHops = new HashMap<>();

  /** When each unreachable server's table is evicted, the earliest first. */
  private final LinkedHashMap<Long, Deadline> unreachable = new LinkedHashMap<>();

  private final Consumer<ServerTable> onEviction;

  LinkStateDatabase(long self, ServerIdentity identity, Consumer<ServerTable> onEviction) {
    this.onEviction = onEviction;
    own = new ServerTable(self, identity);
    all.put(self, own);
    computeRoutes();
  }

  Collection<ServerTable> all() {
    return all.values();
  }

  long version(long server) {
    ServerTable table = all.get(server);
    return table == null ? 0 : table.version();
  }

  Optional<ServerTable> find(long server) {
    return Optional.ofNullable(all.get(server));
  }

  /** Returns whether the route to that server was lost less than {@code time} ago. */
  boolean lostWithin(ServerTable table, Duration time) {
    Deadline forgotten = unreachable.get(table.server);
    return forgotten != null && RETENTION.toNanos() - forgotten.remainingNanos() < time.toNanos();
  }

  boolean reaches(ServerTable table) {
    return nextHops.containsKey(table.server);
  }

  int rows() {
    return all.values().stream().mapToInt(ServerTable::size).sum();
  }

  @Nullable Long nextHop(long server) {
    return nextHops.get(server);
  }

  /** Returns a server's table, and evicts unreachable servers' tables if it needs room to grow. */
  ServerTable open(long server, ServerIdentity identity) throws RefusedException {
    while (isFull(server, _ -> true, MAX_SERVERS, TableRow.MAX_ROWS)
        || isFull(
            server,
            other -> other.identity.ticket().equals(identity.ticket()),
            SERVERS_PER_TICKET,
            ROWS_PER_TICKET)) {
      if (unreachable.isEmpty()) {
        throw new RefusedException(
            "the grid is too large: the limits are %s servers and %s names, and for the servers of one ticket %s and %s"
                .formatted(MAX_SERVERS, TableRow.MAX_ROWS, SERVERS_PER_TICKET, ROWS_PER_TICKET));
      }
      evictOldest();
    }
    if (!all.containsKey(server)) {
      unreachable.put(server, Deadline.after(RETENTION));
    }
    ServerTable table = all.computeIfAbsent(server, _ -> new ServerTable(server, identity));
    if (identity.serial() > table.identity.serial()) {
      table.identity = identity;
    }
    return table;
  }

  private boolean isFull(long server, Predicate<ServerTable> counted, int servers, int rows) {
    List<ServerTable> some = all.values().stream().filter(counted).toList();
    return some.size() >= servers + (all.containsKey(server) ? 1 : 0)
        || some.stream().mapToInt(ServerTable::size).sum() >= rows;
  }

  void evictExpired() {
    while (!unreachable.isEmpty() && unreachable.firstEntry().getValue().expired()) {
      evictOldest();
    }
  }

  private void evictOldest() {
    onEviction.accept(Objects.requireNonNull(all.remove(unreachable.pollFirstEntry().getKey())));
  }

  /**
   * Searches breadth first, and returns whether other servers are reachable than before. Both ends
   * must list a link, since a dead server retracts nothing.
   */
  boolean computeRoutes() {
    Set<Long> before = Set.copyOf(nextHops.keySet());
    nextHops.clear();
    nextHops.put(own.server, own.server);
    Deque<ServerTable> frontier = new ArrayDeque<>(List.of(own));
    for (ServerTable near; (near = frontier.poll()) != null; ) {
      for (long server : new TreeSet<>(near.neighbours())) {
        ServerTable far = all.get(server);
        if (far != null && !reaches(far) && far.neighbours().contains(near.server)) {
          nextHops.put(
              server, near.server == own.server ? Long.valueOf(server) : nextHops.get(near.server));
          frontier.add(far);
        }
      }
    }
    unreachable.keySet().removeAll(nextHops.keySet());
    all.values().stream()
        .filter(table -> !reaches(table))
        .forEach(table -> unreachable.putIfAbsent(table.server, Deadline.after(RETENTION)));
    return !before.equals(nextHops.keySet());
  }
}
