package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.rendezvous.Fact.Holder;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that are registered at this server. Each change is written to the {@link Directory}
 * under this lock, so the two agree. No node's lock is taken under it.
 */
final class Residents {
  private static final String RETURNED = "the node has connected anew";

  private final NodeLimits limits;
  private final Directory directory;
  private final Reservations reservations;

  /** Changed under this. */
  private final Map<NodeName, LocalNode> sessions = new ConcurrentHashMap<>();

  Residents(NodeLimits limits, Directory directory, Reservations reservations) {
    this.reservations = reservations;
    this.limits = limits;
    this.directory = directory;
  }

  /** Registers a node, unless another process keeps its name here, or the name is reserved. */
  void seat(LocalNode newcomer) throws IOException {
    // A second round means that another claimant was quicker, and is now probed in its turn.
    for (LocalNode old = null; !replace(old, newcomer); ) {
      old = sessions.get(newcomer.holder().name());
      if (old != null) {
        challenge(old, newcomer);
      }
    }
  }

  private static void challenge(LocalNode old, LocalNode newcomer) throws IOException {
    if (old.isSameProcess(newcomer)) {
      if (old.holder().attempt() > newcomer.holder().attempt()) {
        throw new Refusal(RETURNED);
      }
    } else if (old.keepsNameAgainst(newcomer.holder())) {
      throw new Refusal(inUse(old.holder(), newcomer.holder(), ""));
    }
  }

  /** Returns the message that a name is taken. {@code where} follows the holder's address. */
  static String inUse(Holder holder, Holder claimant, String where) {
    return "the name %s is in use by %s at %s%s; stop that one or choose another name"
        .formatted(
            holder.name(),
            holder.sameOwner(claimant) ? "a live node" : "a node of another owner",
            holder.entry().address(),
            where);
  }

  private boolean replace(@Nullable LocalNode old, LocalNode newcomer) throws Refusal {
    NodeName name = newcomer.holder().name();
    synchronized (this) {
      if (!Objects.equals(sessions.get(name), old)) {
        return false;
      }
      if (old == null) {
        reservations.check(newcomer.holder());
      }
      sessions.put(name, newcomer);
      directory.joined(newcomer.holder());
    }
    if (old != null) {
      old.dismiss(old.isSameProcess(newcomer) ? RETURNED : taken(name));
    }
    return true;
  }

  /**
   * Frees a node's name, if it holds it.
   *
   * @param departed whether the node's end closed the connection
   * @param mayReturn whether the node neither left cleanly nor was dismissed, which reserves its
   *     name
   */
  synchronized void unseat(LocalNode session, boolean departed, boolean mayReturn) {
    if (sessions.remove(session.holder().name(), session)) {
      directory.left(
          session.holder().ended(departed, mayReturn ? reservations.end() : Instant.EPOCH));
    }
  }

  synchronized void renew(LocalNode session, Holder renewed) {
    session.setHolder(renewed);
    if (session.equals(sessions.get(renewed.name()))) {
      directory.joined(renewed);
    }
  }

  /**
   * Returns whether a node keeps its name against a claimant at another server, and else drops it.
   */
  boolean defends(long incarnation, Holder claimant) throws InterruptedIOException {
    LocalNode session = sessions.get(claimant.name());
    if (session == null || session.holder().entry().incarnation() != incarnation) {
      return false;
    }
    // Every server has the node's own proof, so a replay of that proof must not evict it.
    boolean keeps = session.holder().sameProcess(claimant) || session.keepsNameAgainst(claimant);
    if (!keeps) {
      evict(session.holder(), taken(claimant.name()));
    }
    return keeps;
  }

  /** Ends a registration, if it is still current, and sends the reason to the node. */
  void evict(Holder holder, String reason) {
    LocalNode session = sessions.get(holder.name());
    if (session != null && session.holder().equals(holder)) {
      unseat(session, false, false);
      session.dismiss(reason);
    }
  }

  private String taken(NodeName name) {
    return "another node took the name %s, because this one did not answer within %d ms"
        .formatted(name, limits.probeTime().number());
  }

  /** Queues a message for a node of this server without waiting, or says why it was dropped. */
  Optional<Undeliverable> deliver(NodeName to, BootstrapMessage message, String ticket) {
    LocalNode session = sessions.get(to);
    if (session != null && session.offer(ticket, message.encode())) {
      return Optional.empty();
    }
    return Optional.of(
        session == null || session.hasEnded()
            ? new Undeliverable(to, true, "it has just left")
            : new Undeliverable(
                to,
                false,
                limits
                    .queueSize()
                    .explain(to + " is not reading, and its queue at the rendezvous is full")));
  }

  /** Queues a message for every node, ahead of the others and however full its queue is. */
  void tellAll(BootstrapMessage message) {
    byte[] encoded = message.encode();
    sessions.values().forEach(session -> session.putFirst(encoded));
  }

  List<LocalNode> all() {
    return List.copyOf(sessions.values());
  }

  int size() {
    return sessions.size();
  }
}
