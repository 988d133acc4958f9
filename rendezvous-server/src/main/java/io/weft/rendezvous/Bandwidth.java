package io.weft.rendezvous;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Shares out the relay's bytes a second, in all and for each ticket that sends. */
final class Bandwidth {
  /** Makes up for sleeps that end late. */
  private static final Duration BURST = Duration.ofMillis(100);

  /** A turn lasts 10 ms, so a busy link keeps a quiet one waiting for no longer. */
  private static final int TURNS_PER_SECOND = 100;

  /** What holds back one sender: it reads at most {@code turnBytes}, and then pays for them. */
  record Share(List<Allowance> allowances, long turnBytes) {
    void pay(int bytes) throws InterruptedIOException {
      for (Allowance allowance : allowances) {
        Threads.sleep(allowance.borrow(bytes));
      }
    }
  }

  private final long inAll;
  private final long perTicket;
  private final Allowance all;

  /** Only the authority can add a key. Each is kept, so that a new link earns no new burst. */
  private final Map<String, Allowance> tickets = new ConcurrentHashMap<>();

  Bandwidth(Limits limits) {
    inAll = limits.get(Limit.RELAY_BANDWIDTH);
    perTicket = limits.get(Limit.RELAY_BANDWIDTH_PER_TICKET);
    all = allowance(inAll);
  }

  Share shareOf(Client sender) {
    List<Allowance> allowances = new ArrayList<>();
    // Its own comes first, so that a ticket which is held back takes no turns from others.
    if (perTicket != Limit.NONE) {
      allowances.add(
          tickets.computeIfAbsent(sender.credential.originId(), _ -> allowance(perTicket)));
    }
    if (inAll != Limit.NONE) {
      allowances.add(all);
    }
    return new Share(allowances, Math.min(inAll, perTicket) / TURNS_PER_SECOND);
  }

  private static Allowance allowance(long bytesPerSecond) {
    return new Allowance(bytesPerSecond, BURST, System::nanoTime);
  }
}
