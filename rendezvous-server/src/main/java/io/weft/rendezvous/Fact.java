package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.trust.Credential;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The content of one slot of a server's table: its neighbours, or a registration. */
sealed interface Fact {
  /** The servers to which the table's owner has a link. */
  record Neighbours(Set<Long> servers) implements Fact {
    public Neighbours {
      servers = Set.copyOf(servers);
    }
  }

  /** The state of a registration. These names are part of the wire format. */
  enum State {
    LIVE,
    /** Its connection was closed from the node's end. */
    DEPARTED,
    /** It ended in another way, so the process may still be alive. */
    DROPPED
  }

  /**
   * The latest registration of a name at the table's server.
   *
   * @param attempt how often the process has asked any server for its name
   * @param reservedUntil after the registration has ended, no other owner may take the name until
   *     then
   * @param credential set once this server has verified the proof. It is not transmitted.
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
      // All servers must rank registrations alike, so the time has only the precision of the wire.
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

    /** Returns the ID of the issued ticket. The registration must have been verified. */
    String ticket() {
      return Objects.requireNonNull(credential).originId();
    }

    /** Returns the ticket's owner. The registration must have been verified. */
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

    /** Within one process the later registration wins, and between two processes the earlier. */
    boolean outranks(Holder other) {
      int age = entry.since().compareTo(other.entry.since());
      if (sameProcess(other)) {
        return attempt != other.attempt ? attempt > other.attempt : age > 0;
      }
      return age != 0 ? age < 0 : entry.incarnation() < other.entry.incarnation();
    }
  }
}
