package io.weft.runtime;

import io.weft.spi.Deadline;
import java.io.InterruptedIOException;

/** An established control channel: one to another process, or a node's loopback to itself. */
interface PeerChannel extends Carrier {
  boolean isOpen();

  /** Pings the peer, and returns whether any signal arrived in time. */
  boolean answers(Deadline deadline) throws InterruptedIOException;

  /** Runs keep-alives and ticket renewal. The control thread calls it once a second. */
  void tick();

  void close(String reason);
}
