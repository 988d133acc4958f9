package io.weft.rendezvous;

import io.weft.internal.lifecycle.Threads;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Shares out the relay's bytes a second, in all and for each ticket that sends. */
final class Bandwidth {
  /** Makes up for sleeps that end late. */
  private static final Duration BURST = Duration.ofMillis(100);

  /** A turn lasts 10 ms, so a busy link keeps a quiet one waiting for no longer. */
  private static final int TURNS_PER_SECOND = 100;

  /**
   * What holds back the senders of one ticket: each reads at most {@code turnBytes}, and then pays
   * for them. They pay one at a time, so that many links earn a ticket no more turns than one.
   */
  record Share(List<Allowance> allowances, long turnBytes, Semaphore paying) {
    void pay(int bytes) throws InterruptedIOException {
      if (allowances.isEmpty()) {
        return;
      }
      try {
        paying.acquire();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      try {
        for (Allowance allowance : allowances) {
          Threads.sleep(allowance.borrow(bytes));
        }
      } finally {
        paying.release();
      }
    }
  }

  private final long inAll;
  private final long perTicket;
  private final Allowance all;

  /** Only the authority can add a key. Each is kept, so that a new link earns no new burst. */
  private final Map<String, Share> tickets = new ConcurrentHashMap<>();

  Bandwidth(long inAll, long perTicket) {
    this.inAll = inAll;
    this.perTicket = perTicket;
    all = allowance(inAll);
  }

  Share shareOf(Client sender) {
    return tickets.computeIfAbsent(sender.credential().originId(), _ -> newShare());
  }

  private Share newShare() {
    List<Allowance> allowances = new ArrayList<>();
    // Its own comes first, so that a ticket which is held back takes no turns from others.
    if (perTicket != LimitValue.UNLIMITED) {
      allowances.add(allowance(perTicket));
    }
    if (inAll != LimitValue.UNLIMITED) {
      allowances.add(all);
    }
    return new Share(
        allowances, Math.min(inAll, perTicket) / TURNS_PER_SECOND, new Semaphore(1, true));
  }

  private static Allowance allowance(long bytesPerSecond) {
    return new Allowance(bytesPerSecond, BURST, System::nanoTime);
  }
}
