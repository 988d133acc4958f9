package io.weft.rendezvous;

import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.TlsLink;
import io.weft.trust.Keyring;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import javax.net.ssl.SSLEngine;

/** Where another server listens, and the way out to there. */
record PeerAddress(InetSocketAddress address, Rendezvous.Dialer way, Keyring keyring, Bans bans) {
  private static final Duration CONNECT_TIME = Duration.ofSeconds(5);
  static final Duration ANSWER_TIME = Duration.ofSeconds(10);

  /** Opens a connection to a rendezvous of this grid, and sends its first message. */
  Client open(PeerMessage first) throws IOException {
    Client server = dial(address, way, keyring.trust());
    try {
      bans.admit(server);
    } catch (Refusal e) {
      server.link.close();
      throw e;
    }
    server.send(first.encode(), Deadline.after(ANSWER_TIME));
    return server;
  }

  static Client dial(InetSocketAddress address, Rendezvous.Dialer way, Trust trust)
      throws IOException {
    Link path = way.dial(address, Deadline.after(CONNECT_TIME));
    // The handshake has its own time, since the dial may have waited for a person to log in.
    Deadline deadline = Deadline.after(ANSWER_TIME);
    SSLEngine engine = trust.engineToRendezvous();
    TlsLink link = TlsLink.open(path, engine, deadline);
    return new Client(link, trust.peerOf(engine), address);
  }

  @Override
  public String toString() {
    return Text.hostPort(address);
  }
}
