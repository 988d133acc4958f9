package io.weft.rendezvous.federation;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.trust.Credential;
import java.net.Inet4Address;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The content of one slot of a server's table: its neighbours, its rulings, or a registration. */
public sealed interface RowValue {
  /** The servers to which the table's owner has a link. */
  record Neighbours(Set<Long> servers) implements RowValue {
    public Neighbours {
      servers = Set.copyOf(servers);
    }
  }

  /** Which name keeps each virtual address that several claim. See {@link AddressBook}. */
  record Rulings(Map<Inet4Address, NodeName> holders) implements RowValue {
    /** As many as fit in a frame. */
    static final int MAX_RULINGS = 128;

    public Rulings {
      holders = Map.copyOf(holders);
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
  record Registration(
      Entry entry,
      long attempt,
      RegistrationProof proof,
      State state,
      Instant reservedUntil,
      @Nullable Credential credential)
      implements RowValue {
    public Registration {
      // All servers must rank registrations alike, so the time has only the precision of the wire.
      entry =
          new Entry(
              entry.name(),
              entry.incarnation(),
              entry.address(),
              entry.since().truncatedTo(ChronoUnit.MILLIS),
              entry.virtualAddress(),
              // No server is believed about an owner.
              credential == null ? "" : credential.owner());
    }

    public Registration at(Inet4Address granted) {
      return new Registration(entry.at(granted), attempt, proof, state, reservedUntil, credential);
    }

    public Inet4Address virtualAddress() {
      return entry.virtualAddress();
    }

    public NodeName name() {
      return entry.name();
    }

    public boolean live() {
      return state == State.LIVE;
    }

    public Registration ended(boolean departed, Instant reserved) {
      return new Registration(
          entry, attempt, proof, departed ? State.DEPARTED : State.DROPPED, reserved, credential);
    }

    public Registration provedBy(RegistrationProof proof, Credential verified) {
      return new Registration(entry, attempt, proof, state, reservedUntil, verified);
    }

    public boolean isReserved() {
      return Instant.now().isBefore(reservedUntil);
    }

    /** Returns the ID of the issued ticket. The registration must have been verified. */
    public String ticket() {
      return Objects.requireNonNull(credential).originId();
    }

    /** Returns the ticket's owner. The registration must have been verified. */
    public String owner() {
      return Objects.requireNonNull(credential).owner();
    }

    public boolean sameOwner(Registration other) {
      return owner().equals(other.owner());
    }

    /** An incarnation is no secret, so the ticket must be the same too. */
    public boolean sameProcess(Registration other) {
      return entry.incarnation() == other.entry.incarnation() && ticket().equals(other.ticket());
    }

    /** Returns whether this is a later registration of the same process. */
    public boolean supersedes(Registration other) {
      return sameProcess(other) && outranks(other);
    }

    /** Within one process the later registration wins, and between two processes the earlier. */
    public boolean outranks(Registration other) {
      int age = entry.since().compareTo(other.entry.since());
      if (sameProcess(other)) {
        return attempt != other.attempt ? attempt > other.attempt : age > 0;
      }
      return age != 0 ? age < 0 : entry.incarnation() < other.entry.incarnation();
    }
  }
}
