package io.weft.sockets;

import io.weft.Access;
import io.weft.ConnectOptions;
import io.weft.Node;
import io.weft.support.ProcessNode;
import java.io.IOException;

/**
 * Gives a factory its node when it first needs one, so that ordinary TCP needs no grid.
 *
 * @param callbacks whether a peer that one socket has called may connect to the server sockets
 */
record NodeSource(ProcessNode.Joiner joiner, boolean callbacks) {
  NodeSource(ProcessNode.Joiner joiner) {
    this(joiner, false);
  }

  NodeSource withCallbacks() {
    return new NodeSource(joiner, true);
  }

  Node get() throws IOException {
    return joiner.join();
  }

  ConnectOptions connectOptions() {
    return callbacks ? ConnectOptions.DEFAULTS.withCallbacks() : ConnectOptions.DEFAULTS;
  }

  Access access() {
    return callbacks ? Access.WITH_CALLBACKS : Access.DEFAULT;
  }
}
