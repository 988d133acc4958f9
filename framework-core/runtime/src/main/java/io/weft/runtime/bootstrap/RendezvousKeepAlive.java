package io.weft.runtime.bootstrap;

import io.weft.bootstrap.BootstrapTiming;
import io.weft.internal.net.LocalAddresses;
import io.weft.runtime.local.NetworkInterfaces;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Decides when a node pings its rendezvous, and when the connection has timed out. For one thread.
 */
final class RendezvousKeepAlive {
  private static final Duration TICK = Duration.ofSeconds(2);
  private static final int TICKS_PER_PING = (int) BootstrapTiming.PING_EVERY.dividedBy(TICK);
  private static final int TICKS_UNTIL_LOST = 3 * TICKS_PER_PING;

  /**
   * A connection from a removed address falls silent with no error, so the timeout is short then.
   */
  private static final int TICKS_AFTER_ADDRESS_LOSS = 1;

  /** Leaving a rendezvous that is only slow costs little, if the ticket lists another. */
  private static final int TICKS_WITH_STANDBY = 3;

  private final NetworkInterfaces interfaces;
  private final int ticksAfterPing;
  private List<InetAddress> addresses;
  private Deadline nextTick = Deadline.after(TICK);
  private int ticks;
  private int ticksLeft = TICKS_UNTIL_LOST;
  private String detail = "";

  RendezvousKeepAlive(NetworkInterfaces interfaces, boolean hasStandby) throws IOException {
    this.ticksAfterPing = hasStandby ? TICKS_WITH_STANDBY : TICKS_UNTIL_LOST;
    this.interfaces = interfaces;
    this.addresses = interfaces.addresses();
  }

  Deadline nextTick() {
    return nextTick;
  }

  void frameReceived() {
    ticksLeft = TICKS_UNTIL_LOST;
    detail = "";
  }

  /**
   * Returns whether to ping now.
   *
   * @throws SocketTimeoutException if the rendezvous has been silent for too long
   */
  boolean wantsPing() throws IOException {
    if (!nextTick.expired()) {
      return false;
    }
    nextTick = Deadline.after(TICK);
    if (--ticksLeft <= 0) {
      throw new SocketTimeoutException("it has stopped answering" + detail);
    }
    Optional<InetAddress> gone = addresses.stream().filter(LocalAddresses::isGone).findFirst();
    if (gone.isPresent()) {
      ticksLeft = TICKS_AFTER_ADDRESS_LOSS;
      detail = " since this host lost the address " + gone.get().getHostAddress();
    }
    boolean ping = ++ticks % TICKS_PER_PING == 0 || gone.isPresent();
    if (ping) {
      ticksLeft = Math.min(ticksLeft, ticksAfterPing);
      addresses =
          interfaces.addresses().stream().filter(own -> !LocalAddresses.isGone(own)).toList();
    }
    return ping;
  }
}
