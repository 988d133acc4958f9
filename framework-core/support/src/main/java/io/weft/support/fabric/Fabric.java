package io.weft.support.fabric;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/** One node's handle on a fabric library, which creates endpoints. It is thread-safe. */
public interface Fabric extends Closeable {
  /**
   * Makes an endpoint.
   *
   * @param peersAddress what the initiator offered, for an acceptor to choose a device that suits
   */
  Endpoint open(Slots slots, Via via, Optional<byte[]> peersAddress) throws IOException;

  /** Is called after the last endpoint has been closed. */
  @Override
  void close();
}
