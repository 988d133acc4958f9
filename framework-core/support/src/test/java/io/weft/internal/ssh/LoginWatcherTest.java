package io.weft.internal.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LoginWatcherTest implements LoginWatcher.Network, LoginWatcher.Login {
  private static final InetAddress HOME = InetAddress.ofLiteral("192.0.2.1");
  private static final InetAddress OFFICE = InetAddress.ofLiteral("192.0.2.2");
  private static final InetAddress SERVER = InetAddress.ofLiteral("198.51.100.1");

  private Set<InetAddress> addresses = Set.of(HOME);
  private Instant now = Instant.EPOCH;
  private boolean silent;
  private int probes;

  @Override
  public Set<InetAddress> addresses() {
    return addresses;
  }

  @Override
  public boolean isGone(InetAddress address) {
    return !addresses.contains(address);
  }

  @Override
  public boolean hasRoute(InetAddress destination) {
    return !addresses.isEmpty();
  }

  @Override
  public boolean isSilent(Duration limit) {
    probes++;
    return silent;
  }

  private LoginWatcher watcher() {
    return new LoginWatcher(this, Optional.of(new LoginRoute(HOME, SERVER)), this, () -> now);
  }

  @Test
  void aLoginIsKeptWhileItsAddressMayComeBackAndIsDeadOnceAnotherHasCome() {
    LoginWatcher watcher = watcher();
    addresses = Set.of();
    assertFalse(watcher.findsDead());
    addresses = Set.of(HOME, OFFICE);
    assertFalse(watcher.findsDead());
    addresses = Set.of(OFFICE);
    assertTrue(watcher.findsDead());
    assertEquals(0, probes);
  }

  @Test
  void losingOneOfTwoNetworksKillsOnlyALoginThatUsedIt() {
    addresses = Set.of(HOME, OFFICE);
    LoginWatcher watcher = watcher();
    addresses = Set.of(HOME);
    assertFalse(watcher.findsDead());
    addresses = Set.of(OFFICE);
    assertTrue(watcher.findsDead());
  }

  @Test
  void afterASuspensionTheLoginIsProbedOnceTheNetworkIsBack() {
    LoginWatcher watcher = watcher();
    now = now.plusSeconds(300);
    addresses = Set.of();
    assertFalse(watcher.findsDead());
    assertEquals(0, probes);
    addresses = Set.of(HOME);
    assertFalse(watcher.findsDead());
    assertFalse(watcher.findsDead());
    assertEquals(1, probes);

    now = now.plusSeconds(300);
    silent = true;
    assertTrue(watcher.findsDead());
  }

  @Test
  void withNoKnownRouteAChangeOfAddressCausesAProbe() {
    LoginWatcher watcher = new LoginWatcher(this, Optional.empty(), this, () -> now);
    silent = true;
    assertFalse(watcher.findsDead());
    addresses = Set.of(OFFICE);
    assertTrue(watcher.findsDead());
  }
}
