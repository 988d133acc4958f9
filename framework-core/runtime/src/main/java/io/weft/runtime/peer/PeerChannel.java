package io.weft.runtime.peer;

import io.weft.runtime.signal.SignalChannel;
import io.weft.spi.Deadline;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;

/**
 * An established control channel: a {@code ControlChannel} to another process, or a node's loopback
 * to itself.
 */
public interface PeerChannel extends SignalChannel {
  boolean isOpen();

  /** Pings the peer, and returns whether any signal arrived in time. */
  boolean answers(Deadline deadline) throws InterruptedIOException;

  /** Returns the shortest time in which a ping has been answered, if any has. */
  default Optional<Duration> roundTrip() {
    return Optional.empty();
  }

  /** Runs keep-alives and ticket renewal. The control thread calls it once a second. */
  void tick();

  void close(String reason);
}
