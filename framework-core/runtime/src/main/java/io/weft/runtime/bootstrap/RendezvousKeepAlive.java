package io.weft.runtime.bootstrap;

import io.weft.bootstrap.BootstrapTiming;
import io.weft.spi.Deadline;
import java.net.SocketTimeoutException;
import java.time.Duration;

/**
 * Decides when a node pings its rendezvous, and when the connection has timed out. For one thread.
 */
final class RendezvousKeepAlive {
  private static final Duration TICK = Duration.ofSeconds(2);
  // Duration.dividedBy would initialise BigDecimal, which adds 25 ms to every start.
  private static final int TICKS_PER_PING =
      (int) (BootstrapTiming.PING_EVERY.toMillis() / TICK.toMillis());
  private static final int TICKS_UNTIL_LOST = 3 * TICKS_PER_PING;

  /** Leaving a rendezvous that is only slow costs little, if the ticket lists another. */
  private static final int TICKS_WITH_STANDBY = 3;

  private final int ticksAfterPing;
  private Deadline nextTick = Deadline.after(TICK);
  private int ticks;
  private int ticksLeft = TICKS_UNTIL_LOST;

  RendezvousKeepAlive(boolean hasStandby) {
    this.ticksAfterPing = hasStandby ? TICKS_WITH_STANDBY : TICKS_UNTIL_LOST;
  }

  Deadline nextTick() {
    return nextTick;
  }

  void frameReceived() {
    ticksLeft = TICKS_UNTIL_LOST;
  }

  /**
   * Returns whether to ping now.
   *
   * @throws SocketTimeoutException if the rendezvous has been silent for too long
   */
  boolean wantsPing() throws SocketTimeoutException {
    if (!nextTick.expired()) {
      return false;
    }
    nextTick = Deadline.after(TICK);
    if (--ticksLeft <= 0) {
      throw new SocketTimeoutException("it has stopped answering");
    }
    boolean ping = ++ticks % TICKS_PER_PING == 0;
    if (ping) {
      ticksLeft = Math.min(ticksLeft, ticksAfterPing);
    }
    return ping;
  }
}
