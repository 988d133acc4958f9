package io.weft.runtime;

import io.weft.bootstrap.BootstrapTiming;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Decides when a node pings its rendezvous, and when it gives the connection up. For one thread.
 */
final class Heartbeat {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(2);
  private static final int LOOKS_PER_PING = (int) BootstrapTiming.PING_EVERY.dividedBy(LOOK_EVERY);
  private static final int LOOKS_UNTIL_LOST = 3 * LOOKS_PER_PING;

  /** A connection from an address that has gone just falls silent, so then patience is short. */
  private static final int LOOKS_AFTER_A_MOVE = 1;

  /** Leaving a rendezvous that is only slow costs little, if the ticket lists another. */
  private static final int LOOKS_WITH_A_SPARE = 3;

  private final Interfaces interfaces;
  private final int looksAfterPing;
  private List<InetAddress> addresses;
  private Deadline nextLook = Deadline.after(LOOK_EVERY);
  private int looks;
  private int looksLeft = LOOKS_UNTIL_LOST;
  private String complaint = "";

  Heartbeat(Interfaces interfaces, boolean hasSpare) throws IOException {
    this.looksAfterPing = hasSpare ? LOOKS_WITH_A_SPARE : LOOKS_UNTIL_LOST;
    this.interfaces = interfaces;
    this.addresses = interfaces.addresses();
  }

  Deadline nextLook() {
    return nextLook;
  }

  void heard() {
    looksLeft = LOOKS_UNTIL_LOST;
    complaint = "";
  }

  /**
   * Returns whether to ping now.
   *
   * @throws SocketTimeoutException if the rendezvous has been silent for too long
   */
  boolean wantsPing() throws IOException {
    if (!nextLook.expired()) {
      return false;
    }
    nextLook = Deadline.after(LOOK_EVERY);
    if (--looksLeft <= 0) {
      throw new SocketTimeoutException("it has stopped answering" + complaint);
    }
    Optional<InetAddress> gone = addresses.stream().filter(Interfaces::isGone).findFirst();
    if (gone.isPresent()) {
      looksLeft = LOOKS_AFTER_A_MOVE;
      complaint = " since this host lost the address " + gone.get().getHostAddress();
    }
    boolean ping = ++looks % LOOKS_PER_PING == 0 || gone.isPresent();
    if (ping) {
      looksLeft = Math.min(looksLeft, looksAfterPing);
      addresses = interfaces.addresses().stream().filter(own -> !Interfaces.isGone(own)).toList();
    }
    return ping;
  }
}
