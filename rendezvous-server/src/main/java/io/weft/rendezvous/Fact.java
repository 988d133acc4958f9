package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.trust.Credential;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one slot of a {@link Ledger} says. */
sealed interface Fact {
  /** The servers to which the ledger's own has a link. */
  record Neighbours(Set<Long> servers) implements Fact {
    public Neighbours {
      servers = Set.copyOf(servers);
    }
  }

  /** How a registration stands. The names travel. */
  enum State {
    LIVE,
    /** Its connection was closed from the node's end. */
    DEPARTED,
    /** It ended in a way that says nothing of the process. */
    DROPPED
  }

  /**
   * The latest registration of a name at the ledger's server.
   *
   * @param attempt counts the times that the process has asked any server for its name
   * @param reservedUntil until when, after it has ended, no other owner may take the name
   * @param credential what the claim proves, once this server has verified it. It does not travel.
   */
  record Holder(
      Entry entry,
      long attempt,
      Claim claim,
      State state,
      Instant reservedUntil,
      @Nullable Credential credential)
      implements Fact {
    public Holder {
      // Every server must rank two holders alike, so none may know more than the wire carries.
      entry =
          new Entry(
              entry.name(),
              entry.incarnation(),
              entry.address(),
              entry.since().truncatedTo(ChronoUnit.MILLIS));
    }

    NodeName name() {
      return entry.name();
    }

    boolean live() {
      return state == State.LIVE;
    }

    Holder ended(boolean departed, Instant reserved) {
      return new Holder(
          entry, attempt, claim, departed ? State.DEPARTED : State.DROPPED, reserved, credential);
    }

    Holder provedBy(Claim proof, Credential verified) {
      return new Holder(entry, attempt, proof, state, reservedUntil, verified);
    }

    boolean isReserved() {
      return Instant.now().isBefore(reservedUntil);
    }

    /** Returns the ID of the issued ticket of a verified holder. */
    String ticket() {
      return Objects.requireNonNull(credential).originId();
    }

    /** Returns the owner of a verified holder. */
    String owner() {
      return Objects.requireNonNull(credential).owner();
    }

    boolean sameOwner(Holder other) {
      return owner().equals(other.owner());
    }

    /** An incarnation is no secret, so the ticket must be the same too. */
    boolean sameProcess(Holder other) {
      return entry.incarnation() == other.entry.incarnation() && ticket().equals(other.ticket());
    }

    /** Of one process the later registration counts, and of two processes the earlier. */
    boolean outranks(Holder other) {
      int age = entry.since().compareTo(other.entry.since());
      if (sameProcess(other)) {
        return attempt != other.attempt ? attempt > other.attempt : age > 0;
      }
      return age != 0 ? age < 0 : entry.incarnation() < other.entry.incarnation();
    }
  }
}
