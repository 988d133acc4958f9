package io.weft.rendezvous.registry;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.rendezvous.connection.NodeLimits;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.RowValue.Registration;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.Inet4Address;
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
public final class NodeRegistry {
  private static final String RETURNED = "the node has connected anew";

  private final NodeLimits limits;
  private final Directory directory;
  private final NameReservations reservations;

  /** Changed under this. */
  private final Map<NodeName, NodeHandle> sessions = new ConcurrentHashMap<>();

  public NodeRegistry(NodeLimits limits, Directory directory, NameReservations reservations) {
    this.reservations = reservations;
    this.limits = limits;
    this.directory = directory;
  }

  /**
   * Registers a node and gives it a virtual address, unless another process keeps its name here, or
   * the name is reserved.
   *
   * @param held the address that the node has had so far
   */
  public void register(NodeHandle claimant, Optional<Inet4Address> held) throws IOException {
    // A second round means that another claimant was quicker, and is now probed in its turn.
    for (NodeHandle old = null; !replace(old, claimant, held); ) {
      old = sessions.get(claimant.registration().name());
      if (old != null) {
        challenge(old, claimant);
      }
    }
  }

  private static void challenge(NodeHandle old, NodeHandle claimant) throws IOException {
    if (old.isSameProcess(claimant)) {
      if (old.registration().attempt() > claimant.registration().attempt()) {
        throw new RefusedException(RETURNED);
      }
    } else if (old.keepsNameAgainst(claimant.registration())) {
      throw new RefusedException(inUse(old.registration(), claimant.registration(), ""));
    }
  }

  /** Returns the message that a name is taken. {@code where} follows the holder's address. */
  static String inUse(Registration registration, Registration claimant, String where) {
    return "the name %s is in use by %s at %s%s; stop that one or choose another name"
        .formatted(
            registration.name(),
            registration.sameOwner(claimant) ? "a live node" : "a node of another owner",
            registration.entry().address(),
            where);
  }

  private boolean replace(
      @Nullable NodeHandle old, NodeHandle claimant, Optional<Inet4Address> held)
      throws RefusedException {
    NodeName name = claimant.registration().name();
    synchronized (this) {
      if (!Objects.equals(sessions.get(name), old)) {
        return false;
      }
      if (old == null) {
        reservations.check(claimant.registration());
      }
      sessions.put(name, claimant);
      claimant.setRegistration(directory.admit(claimant.registration(), held));
    }
    if (old != null) {
      old.dismiss(old.isSameProcess(claimant) ? RETURNED : taken(name));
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
  public synchronized void unregister(NodeHandle session, boolean departed, boolean mayReturn) {
    if (sessions.remove(session.registration().name(), session)) {
      directory.left(
          session.registration().ended(departed, mayReturn ? reservations.end() : Instant.EPOCH));
    }
  }

  public synchronized void renew(NodeHandle session, Registration renewed) {
    session.setRegistration(renewed);
    if (session.equals(sessions.get(renewed.name()))) {
      directory.joined(renewed);
    }
  }

  /** Returns whether a node keeps its name against a remote claimant, and drops it if not. */
  boolean keepsName(long incarnation, Registration claimant) throws InterruptedIOException {
    NodeHandle session = sessions.get(claimant.name());
    if (session == null || session.registration().entry().incarnation() != incarnation) {
      return false;
    }
    // Every server has the node's own proof, so a replay of that proof must not evict it.
    boolean keeps =
        session.registration().sameProcess(claimant) || session.keepsNameAgainst(claimant);
    if (!keeps) {
      evict(session.registration(), taken(claimant.name()));
    }
    return keeps;
  }

  /** Ends a registration, if it is still current, and sends the reason to the node. */
  void evict(Registration registration, String reason) {
    NodeHandle session = sessions.get(registration.name());
    if (session != null && session.registration().equals(registration)) {
      unregister(session, false, false);
      session.dismiss(reason);
    }
  }

  private String taken(NodeName name) {
    return "another node took the name %s, because this one did not answer within %s ms"
        .formatted(name, limits.probeTime().number());
  }

  /** Queues a message for a node of this server without waiting, or says why it was dropped. */
  Optional<Undeliverable> deliver(NodeName to, BootstrapMessage message, String ticket) {
    NodeHandle session = sessions.get(to);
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
  public void broadcast(BootstrapMessage message) {
    byte[] encoded = message.encode();
    sessions.values().forEach(session -> session.putFirst(encoded));
  }

  public List<NodeHandle> all() {
    return List.copyOf(sessions.values());
  }

  public int size() {
    return sessions.size();
  }
}
