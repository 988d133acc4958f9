package io.weft.rendezvous;

import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.trust.Keyring;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Opens connections to one configured peer, directly or through a gateway. */
record PeerAddress(InetSocketAddress address, Client.Dialer way, Keyring keyring, Clients clients) {
  /** Opens a connection to a rendezvous of this grid, and sends its first message. */
  Client open(PeerMessage first) throws IOException {
    Client server = Client.connect(address, way, keyring.trust());
    try {
      clients.admit(server, Bytes.EMPTY);
    } catch (Refusal e) {
      server.link.close();
      throw e;
    }
    server.send(first.encode(), Deadline.after(Client.ANSWER_TIME));
    return server;
  }

  @Override
  public String toString() {
    return Text.hostPort(address);
  }
}
