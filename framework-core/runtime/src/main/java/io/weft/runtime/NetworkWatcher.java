package io.weft.runtime;

import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.net.LocalAddresses;
import io.weft.runtime.local.NetworkInterfaces;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Notices that this host has lost an address or was suspended. Connections then fall silent with no
 * error, and their keep-alives would take up to 45 s to tell.
 */
final class NetworkWatcher {
  private static final Duration TICK = Duration.ofSeconds(1);

  /** Listing the interfaces costs far more than testing an address. */
  private static final int TICKS_PER_LISTING = 14;

  /** Timers stand still while a host sleeps, so this is measured on the time of day. */
  private static final Duration SHORTEST_SUSPENSION = Duration.ofSeconds(10);

  private final NetworkInterfaces interfaces;
  private final PeriodicTask task;

  // For the task.
  private Instant lastTick = Instant.EPOCH;
  private List<InetAddress> addresses = List.of();
  private int ticksUntilListing;
  private int ticksUnsettled;

  /** {@code changed} gets a phrase such as "this host was suspended", and must not block. */
  NetworkWatcher(NetworkInterfaces interfaces, Consumer<String> changed) {
    this.interfaces = interfaces;
    this.task = PeriodicTask.of(TICK, () -> tick(changed));
  }

  void start() {
    list();
    lastTick = Instant.now();
    task.start();
  }

  private void tick(Consumer<String> changed) {
    Instant now = Instant.now();
    look(Duration.between(lastTick, now)).ifPresent(changed);
    lastTick = now;
  }

  private Optional<String> look(Duration sinceLast) {
    Optional<String> change =
        addresses.stream()
            .filter(LocalAddresses::isGone)
            .findFirst()
            .map(gone -> "this host lost the address " + gone.getHostAddress());
    if (change.isEmpty() && sinceLast.compareTo(SHORTEST_SUSPENSION) > 0) {
      change = Optional.of("this host was suspended");
    }
    // A new address may come some seconds later, and go again.
    ticksUnsettled = change.isPresent() ? TICKS_PER_LISTING : Math.max(0, ticksUnsettled - 1);
    if (ticksUnsettled > 0 || --ticksUntilListing <= 0) {
      list();
    }
    return change;
  }

  private void list() {
    ticksUntilListing = TICKS_PER_LISTING;
    try {
      addresses =
          (ticksUnsettled > 0 ? interfaces.refresh() : interfaces.addresses())
              .stream()
                  .filter(own -> !own.isLoopbackAddress() && !LocalAddresses.isGone(own))
                  .toList();
    } catch (IOException noInterfacesOrNoDescriptor) {
      addresses = List.of();
      ticksUntilListing = 1;
    }
  }

  void close() {
    task.cancel();
  }
}
