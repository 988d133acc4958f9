package io.weft.rendezvous;

import io.weft.trust.Role;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Limits a resource in total and for each ticket. Two holders of the same key share a permit: the
 * two ends of a relayed link, or a registered node and the one that would replace it.
 */
final class Quota {
  /** What a client holds, until it calls {@link #release} once. */
  final class Place {
    private final String ticket;
    private final Object thing;
    private @Nullable Tally own;

    private Place(String ticket, Tally own, Object thing) {
      this.ticket = ticket;
      this.own = own;
      this.thing = thing;
    }

    /** Keeps the permit, but no longer counts it against the client's ticket. */
    void exemptTicket() {
      synchronized (Quota.this) {
        if (own != null) {
          own.remove(thing);
          if (own.places == 0) {
            tickets.remove(ticket);
          }
          own = null;
        }
      }
    }

    void release() {
      synchronized (Quota.this) {
        exemptTicket();
        all.remove(thing);
      }
    }
  }

  private static final class Tally {
    final Map<Object, Integer> holders = new HashMap<>();
    int places;

    boolean hasRoom(Object thing, long limit) {
      return places < limit || holders.getOrDefault(thing, 0) % 2 == 1;
    }

    void add(Object thing) {
      places += holders.merge(thing, 1, Integer::sum) % 2;
    }

    void remove(Object thing) {
      places -= holders.getOrDefault(thing, 0) % 2;
      holders.computeIfPresent(thing, (_, count) -> count > 1 ? count - 1 : null);
    }
  }

  private final String things;

  private final LimitValue inAll;
  private final LimitValue perTicket;

  // Guarded by this.
  private final Tally all = new Tally();
  private final Map<String, Tally> tickets = new HashMap<>();

  /** Creates a quota. {@code resource} is the plural noun that its refusals use. */
  Quota(String things, LimitValue inAll, LimitValue perTicket) {
    this.things = things;

    this.inAll = inAll;
    this.perTicket = perTicket;
  }

  synchronized Place take(Client client, Object thing) throws Refusal {
    String ticket = client.credential().originId();
    Tally own = tickets.getOrDefault(ticket, new Tally());
    if (!all.hasRoom(thing, inAll.number())) {
      throw new Refusal(inAll.explain("the rendezvous has no room for more " + things));
    }
    if (!own.hasRoom(thing, shareOf(client))) {
      throw new Refusal(
          perTicket.explain(
              "ticket %s, with those derived from it, may have no more %s"
                  .formatted(ticket, things)));
    }
    tickets.put(ticket, own);
    all.add(thing);
    own.add(thing);
    return new Place(ticket, own, thing);
  }

  /** A server acts for many tickets, so it gets more than any one of them can use up. */
  private long shareOf(Client client) {
    long share = perTicket.number();
    return client.credential().role() == Role.NODE
        ? share
        : Math.max(share, (share + inAll.number()) / 2);
  }
}
