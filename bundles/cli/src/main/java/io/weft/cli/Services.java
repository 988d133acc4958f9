package io.weft.cli;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Node;
import io.weft.internal.text.Text;
import java.io.IOException;

/** Connects to the services that other commands offer. */
final class Services {
  private Services() {}

  /** Connects, and adds {@code fix} to the error if the peer is there but the service is not. */
  static Connection connect(Node node, String peer, String service, String fix) throws IOException {
    try {
      return node.connect(peer, service);
    } catch (ConnectFailedException e) {
      if (e.reason() == ConnectFailedException.Reason.NO_SUCH_SERVICE) {
        throw new IOException(Text.reason(e) + "; " + fix, e);
      }
      throw e;
    }
  }
}
