package io.weft.support.fabric;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** One node's handle on a fabric library. It is thread-safe. */
public interface Fabric extends Closeable {
  /** A device, or a set of devices that the library chooses from. */
  interface Port {
    /** Names it for people. Ports of one name are the same port. */
    String name();

    FabricWorker openWorker() throws IOException;

    /** Tells whether a worker can have more than one endpoint. */
    default boolean sharesWorkers() {
      return false;
    }

    /** Returns about how much memory the library pins for each worker, besides the rings. */
    default long pinnedBytes() {
      return 0;
    }
  }

  /**
   * Returns at least one port, the best first.
   *
   * @param peersAddress what the initiator offered, for an acceptor to choose ports that suit
   */
  List<Port> ports(Via via, Optional<byte[]> peersAddress) throws IOException;

  /** Is called after the last worker has been closed. */
  @Override
  void close();
}
