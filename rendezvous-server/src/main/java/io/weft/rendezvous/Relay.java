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
  private final LongAdder links = new LongAdder();
  private final LongAdder bytes = new LongAdder();

  // Guarded by this.
  private final Map<String, Pump> waiting = new HashMap<>();
  private int open;

  Relay(Limits limits) {
    this.limits = limits;
  }

  /** Joins a client to its other end, and carries its bytes until both ends are done. */
  void serve(Client client, byte[] token) throws IOException {
    String key = HexFormat.of().formatHex(token);
    Pump mine = new Pump(client, bytes);
    if (pairOrQueue(key, mine)) {
      links.increment();
      mine.announce();
      mine.run();
      return;
    }
    try {
      awaitPartner(key, mine);
      mine.run();
    } finally {
      leave();
    }
  }

  /** Returns true if the other end was waiting. If not, this end counts until {@link #leave}. */
  private synchronized boolean pairOrQueue(String key, Pump mine) throws Refusal {
    Pump other = waiting.remove(key);
    if (other != null) {
      mine.pairWith(other);
      return true;
    }
    if (open >= limits.relayedLinks()) {
      throw new Refusal("the relay is full: its limit is " + limits.relayedLinks() + " links");
    }
    open++;
    waiting.put(key, mine);
    return false;
  }

  /**
   * Waits by reading, so that a client that gives up frees its place at once. A client says nothing
   * until the second end's thread has announced the pair.
   */
  private void awaitPartner(String key, Pump mine) throws IOException {
    try {
      mine.readAhead(Deadline.after(limits.relayWait()));
    } catch (IOException e) {
      if (!withdraw(key, mine)) {
        return; // It is paired, and the pump meets any lasting failure again.
      }
      if (e instanceof SocketTimeoutException) {
        throw new Refusal(
            "the other end did not reach the relay within "
                + limits.relayWait().toSeconds()
                + " s; both must use the same rendezvous");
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

  private synchronized void leave() {
    open--;
  }

  long links() {
    return links.sum();
  }

  long bytes() {
    return bytes.sum();
  }
}
