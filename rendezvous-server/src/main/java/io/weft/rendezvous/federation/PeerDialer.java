package io.weft.rendezvous.federation;

import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.ConnectionRegistry;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.spi.Deadline;
import io.weft.trust.Keyring;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Opens connections to one configured peer, directly or through a gateway. */
public record PeerDialer(
    InetSocketAddress address,
    TlsConnection.Dialer dialer,
    Keyring keyring,
    ConnectionRegistry connections) {
  /** Opens a connection to a rendezvous of this grid, and sends its first message. */
  public TlsConnection open(ServerMessage first) throws IOException {
    TlsConnection server = TlsConnection.connect(address, dialer, keyring.trust());
    try {
      connections.admit(server, Bytes.EMPTY);
    } catch (RefusedException e) {
      server.link.close();
      throw e;
    }
    server.send(first.encode(), Deadline.after(TlsConnection.ANSWER_TIMEOUT));
    return server;
  }

  @Override
  public String toString() {
    return Text.hostPort(address);
  }
}
