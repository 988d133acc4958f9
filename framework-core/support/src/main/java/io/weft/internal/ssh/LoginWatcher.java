package io.weft.internal.ssh;

import io.weft.internal.net.LocalAddresses;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Set;

/**
 * Detects a login that has died because this host slept or changed networks, long before ssh's
 * keep-alive would. A new login may cost the user a second factor, so one that can still recover is
 * kept. For one thread.
 */
final class LoginWatcher {
  static final Duration TICK = Duration.ofMillis(250);

  /** A gap between two checks that means a suspension. Only the wall clock counts that time. */
  private static final Duration SUSPENSION = Duration.ofSeconds(10);

  private static final Duration PROBE_TIMEOUT = Duration.ofMillis(1500);

  /** The connection that is watched. */
  interface Login {
    /** Returns whether the server fails to answer a request within that time. */
    boolean isSilent(Duration limit);
  }

  /** This host's addresses and routes. */
  interface Network {
    default Set<InetAddress> addresses() {
      return LocalAddresses.routable();
    }

    default boolean isGone(InetAddress address) {
      return LocalAddresses.isGone(address);
    }

    default boolean hasRoute(InetAddress destination) {
      return LoginRoute.to(destination).isPresent();
    }
  }

  private final Login login;
  private final Optional<LoginRoute> route;
  private final Network network;
  private final InstantSource clock;
  private Set<InetAddress> addresses;
  private Instant lastCheck;
  private boolean resumed;

  LoginWatcher(Login login, Optional<LoginRoute> route) {
    this(login, route, new Network() {}, InstantSource.system());
  }

  LoginWatcher(Login login, Optional<LoginRoute> route, Network network, InstantSource clock) {
    this.login = login;
    this.route = route;
    this.network = network;
    this.clock = clock;
    this.addresses = network.addresses();
    this.lastCheck = clock.instant();
  }

  /** Checks the login. Call it every {@link #TICK}. */
  boolean findsDead() {
    Instant now = clock.instant();
    resumed |= now.isAfter(lastCheck.plus(SUSPENSION));
    lastCheck = now;
    if (route.isPresent() && network.isGone(route.get().source())) {
      // While the host has no network at all, the same address may come back.
      return hasNewAddress() || network.hasRoute(route.get().firstHop());
    }
    // With no route to go by, any address that is lost may have been the login's.
    boolean lost = route.isEmpty() && addresses.stream().anyMatch(network::isGone);
    if (lost ? !hasNewAddress() : !resumed) {
      return false;
    }
    resumed = false;
    addresses = network.addresses();
    return login.isSilent(PROBE_TIMEOUT);
  }

  private boolean hasNewAddress() {
    return !addresses.containsAll(network.addresses());
  }
}
