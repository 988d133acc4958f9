package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.support.Glob;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.LongAdder;

/** Who holds which name. */
final class Registry {
  private final Limits limits;
  private final ConcurrentMap<NodeName, Session> holders = new ConcurrentHashMap<>();
  private final Quota quota;
  private final LongAdder routed = new LongAdder();

  /**
   * The last holders of the names whose connections were closed from their end. Guarded by itself.
   */
  private final LinkedHashMap<NodeName, Long> departures = new LinkedHashMap<>();

  Registry(Limits limits) {
    this.limits = limits;
    quota = new Quota("nodes", limits, Limit.NODES, Limit.NODES_PER_TICKET);
  }

  /** Finds room for a node, which it must have while it claims or holds its name. */
  Quota.Place admit(Client client, NodeName name) throws Refusal {
    return quota.take(client, name);
  }

  /**
   * Gives a session its name, unless another process holds it and answers a probe. Whatever the
   * outcome, the session must then call {@link #release} once.
   */
  void claim(Session newcomer) throws IOException {

    NodeName name = newcomer.entry.name();
    // A second round means that another claimant was quicker, and is now probed in its turn.
    for (Session holder; (holder = holders.putIfAbsent(name, newcomer)) != null; ) {
      boolean returning = holder.isSameProcess(newcomer);
      if (!returning && holder.answersProbe()) {
        throw new Refusal(
            "the name %s is in use by a live node at %s; stop that one or choose another name"
                .formatted(name, holder.entry.address()));
      }
      if (holders.replace(name, holder, newcomer)) {
        holder.dismiss(
            returning
                ? "the node has connected anew"
                : "another node took the name %s, because this one did not answer within %d ms"
                    .formatted(name, limits.get(Limit.PROBE_TIME)));
        return;
      }
    }
  }

  /** Frees a session's name. It has {@code departed} if its own end closed the connection. */
  void release(Session session, boolean departed) {

    NodeName name = session.entry.name();
    synchronized (departures) {
      if (holders.remove(name, session)) {
        departures.remove(name);
        if (departed) {
          departures.put(name, session.entry.incarnation());
        }
        if (departures.size() > limits.get(Limit.NODES)) {
          departures.pollFirstEntry();
        }
      }
    }
  }

  private OptionalLong departure(NodeName name) {
    synchronized (departures) {
      Long incarnation = departures.get(name);
      return incarnation == null ? OptionalLong.empty() : OptionalLong.of(incarnation);
    }
  }

  /** Queues a message for a node without waiting, or says why it was dropped. */
  Optional<Undeliverable> route(NodeName to, Routed message) {
    Session holder = holders.get(to);
    if (holder != null && holder.outbox.offer(message.encode())) {
      routed.increment();
      return Optional.empty();
    }
    return Optional.of(
        holder == null || holder.outbox.isClosed()
            ? new Undeliverable(
                to, true, to + " is not registered at the rendezvous", departure(to))
            : new Undeliverable(
                to,
                false,
                limits.explain(
                    to + " is not reading, and its queue at the rendezvous is full",
                    Limit.QUEUE_SIZE)));
  }

  List<Entry> list(Glob pattern) {
    return holders.values().stream()
        .map(session -> session.entry)
        .filter(entry -> pattern.matches(entry.name().toString()))
        .sorted(Comparator.comparing(Entry::name))
        .toList();
  }

  int size() {
    return holders.size();
  }

  long routed() {
    return routed.sum();
  }
}
