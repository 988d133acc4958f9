package io.weft.runtime.bootstrap;

import io.weft.bootstrap.BootstrapTiming;
import io.weft.internal.limit.Backoff;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.NetworkInterfaces;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The pauses between the attempts to rejoin after one loss. A pause ends early, and the backoff
 * starts again, when the application asks, or the host gains an address or wakes up.
 */
final class RejoinSchedule {
  private static final Duration LOOK_EVERY = Duration.ofMillis(250);

  /** Timers stand still while a host sleeps, and the time of day does not. */
  private static final Duration SHORTEST_SLEEP = Duration.ofSeconds(5);

  private final NetworkInterfaces interfaces;
  private Backoff backoff = BootstrapTiming.rejoining();
  private List<InetAddress> addresses = List.of();

  RejoinSchedule(NetworkInterfaces interfaces) {
    this.interfaces = interfaces;
    gainedAddress();
  }

  void pause(CompletableFuture<?> requested) throws InterruptedIOException {
    Deadline end = Deadline.after(backoff.next());
    while (!end.expired()) {
      Instant before = Instant.now();
      if (Futures.await(requested, end.atMost(LOOK_EVERY))
          || Instant.now().isAfter(before.plus(SHORTEST_SLEEP))
          || gainedAddress()) {
        backoff = BootstrapTiming.rejoining();
        return;
      }
    }
  }

  private boolean gainedAddress() {
    List<InetAddress> before = addresses;
    try {
      addresses = interfaces.refresh();
    } catch (IOException noInterfaces) {
      addresses = List.of();
    }
    return !before.containsAll(addresses);
  }
}
