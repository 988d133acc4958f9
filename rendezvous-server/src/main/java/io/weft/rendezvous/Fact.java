package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import java.time.temporal.ChronoUnit;
import java.util.Set;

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
   * @param ticket the ID of the issued ticket that its own is, or derives from
   */
  record Holder(Entry entry, long attempt, String ticket, State state) implements Fact {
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

    Holder ended(boolean departed) {
      return new Holder(entry, attempt, ticket, departed ? State.DEPARTED : State.DROPPED);
    }

    /** An incarnation is no secret, so the ticket must be the same too. */
    boolean sameProcess(Holder other) {
      return entry.incarnation() == other.entry.incarnation() && ticket.equals(other.ticket);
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
