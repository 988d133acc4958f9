package io.weft.rendezvous.connection;

import io.weft.trust.Role;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Limits a resource in total and for each ticket. Two holders of the same key share a permit: the
 * two ends of a relayed link, or a registered node and the one that would replace it.
 */
public final class Quota {
  /** What a client holds, until it calls {@link #release} once. */
  public final class Permit {
    private final String ticket;
    private final Object key;
    private @Nullable Counter own;

    private Permit(String ticket, Counter own, Object key) {
      this.ticket = ticket;
      this.own = own;
      this.key = key;
    }

    /** Keeps the permit, but no longer counts it against the client's ticket. */
    public void exemptTicket() {
      synchronized (Quota.this) {
        if (own != null) {
          own.remove(key);
          if (own.permits == 0) {
            tickets.remove(ticket);
          }
          own = null;
        }
      }
    }

    public void release() {
      synchronized (Quota.this) {
        exemptTicket();
        all.remove(key);
      }
    }
  }

  private static final class Counter {
    final Map<Object, Integer> holders = new HashMap<>();
    int permits;

    boolean hasRoom(Object key, long limit) {
      return permits < limit || holders.getOrDefault(key, 0) % 2 == 1;
    }

    void add(Object key) {
      permits += holders.merge(key, 1, Integer::sum) % 2;
    }

    void remove(Object key) {
      permits -= holders.getOrDefault(key, 0) % 2;
      holders.computeIfPresent(key, (_, count) -> count > 1 ? count - 1 : null);
    }
  }

  private final String resource;

  private final LimitValue total;
  private final LimitValue perTicket;

  // Guarded by this.
  private final Counter all = new Counter();
  private final Map<String, Counter> tickets = new HashMap<>();

  /** Creates a quota. {@code resource} is the plural noun that its refusals use. */
  public Quota(String resource, LimitValue total, LimitValue perTicket) {
    this.resource = resource;

    this.total = total;
    this.perTicket = perTicket;
  }

  public synchronized Permit acquire(TlsConnection client, Object key) throws RefusedException {
    String ticket = client.credential().originId();
    Counter own = tickets.getOrDefault(ticket, new Counter());
    if (!all.hasRoom(key, total.number())) {
      throw new RefusedException(total.explain("the rendezvous has no room for more " + resource));
    }
    if (!own.hasRoom(key, shareOf(client))) {
      throw new RefusedException(
          perTicket.explain(
              "ticket %s, with those derived from it, may have no more %s"
                  .formatted(ticket, resource)));
    }
    tickets.put(ticket, own);
    all.add(key);
    own.add(key);
    return new Permit(ticket, own, key);
  }

  /** A server acts for many tickets, so it gets more than any one of them can use up. */
  private long shareOf(TlsConnection client) {
    long share = perTicket.number();
    return client.credential().role() == Role.NODE
        ? share
        : Math.max(share, (share + total.number()) / 2);
  }
}
