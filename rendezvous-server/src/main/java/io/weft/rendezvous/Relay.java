package io.weft.rendezvous;

import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Pairs the connections that show the same token. */
final class Relay {
  private final Limits limits;
  private final Quota quota;
  private final Bandwidth bandwidth;
  private final LongAdder links = new LongAdder();
  private final LongAdder bytes = new LongAdder();

  // Guarded by this.
  private final Map<String, Pump> waiting = new HashMap<>();

  Relay(Limits limits) {
    this.limits = limits;
    quota = new Quota("relayed links", limits, Limit.RELAYED_LINKS, Limit.RELAYED_LINKS_PER_TICKET);
    bandwidth = new Bandwidth(limits);
  }

  /** Joins a client to its other end, and carries its bytes until both ends are done. */
  void serve(Client client, byte[] token) throws IOException {
    String key = HexFormat.of().formatHex(token);
    Quota.Place place = quota.take(client, key);
    try {
      Pump mine = new Pump(client, bytes, bandwidth.shareOf(client));
      if (pairOrQueue(key, mine)) {
        links.increment();
        mine.announce();
      } else {
        awaitPartner(key, mine);
      }
      mine.run();
    } finally {
      place.release();
    }
  }

  /** Returns true if the other end was waiting. */
  private synchronized boolean pairOrQueue(String key, Pump mine) {
    Pump other = waiting.remove(key);
    if (other != null) {
      mine.pairWith(other);
      return true;
    }

    waiting.put(key, mine);
    return false;
  }

  /**
   * Waits by reading, so that a client that gives up frees its place at once. A client says nothing
   * until the second end's thread has announced the pair.
   */
  private void awaitPartner(String key, Pump mine) throws IOException {
    try {
      mine.readAhead(Deadline.after(limits.time(Limit.RELAY_WAIT)));
    } catch (IOException e) {
      if (!withdraw(key, mine)) {
        return; // It is paired, and the pump meets any lasting failure again.
      }
      if (e instanceof SocketTimeoutException) {
        throw new Refusal(
            limits.explain(
                "the other end did not reach the relay in time, or uses another rendezvous",
                Limit.RELAY_WAIT));
      }
      throw e;
    }
    if (withdraw(key, mine)) {
      throw new IOException("it did not wait for the other end of its relayed link");
    }
  }

  private synchronized boolean withdraw(String key, Pump mine) {
    return waiting.remove(key, mine);
  }

  long links() {
    return links.sum();
  }

  long bytes() {
    return bytes.sum();
  }
}
