package io.weft.runtime.peer;

import io.weft.NodeName;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.jspecify.annotations.Nullable;

/** Opens control channels through the rendezvous, on behalf of the packages below it. */
public interface ControlConnector {
  /** Waits for a channel other than {@code unwanted}, and returns the process at its other end. */
  PeerProcess connect(NodeName name, @Nullable PeerChannel unwanted, Deadline deadline)
      throws IOException;

  /** Starts to check whether the bootstrap channel has failed too. It does not block. */
  void checkBootstrap();

  /** Waits until that check is over and the node is registered at a rendezvous, or the deadline. */
  void awaitBootstrap(Deadline deadline) throws InterruptedIOException;

  /** Drops a process that has no stacks left, unless it has a control channel again. */
  void forget(PeerProcess peer);
}
