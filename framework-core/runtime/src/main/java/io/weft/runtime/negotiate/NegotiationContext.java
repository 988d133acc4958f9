package io.weft.runtime.negotiate;

import io.weft.runtime.bootstrap.ComponentHosts;
import io.weft.runtime.delivery.NodeDeliveries;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.peer.ControlReconnector;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.signal.SignalChannel;
import io.weft.trust.Trust;
import java.io.IOException;
import javax.net.ssl.SSLEngine;

/** What all negotiations with one peer, for one purpose, have in common. */
public record NegotiationContext(
    LocalNode local,
    ComponentHosts hosts,
    ConnectionAudit audit,
    PeerProcess peer,
    Purpose purpose) {
  /** What the negotiated stacks carry. */
  public sealed interface Purpose {}

  /** A control channel. Its TLS shows the ticket of the handshake, even if that is replaced. */
  public record Control(Trust shown) implements Purpose {}

  /** Connections and their branches, which outlive any one control channel. */
  public record Data(ControlReconnector control, BranchOpener branches, NodeDeliveries deliveries)
      implements Purpose {}

  Data data() throws IOException {
    if (purpose instanceof Data data) {
      return data;
    }
    throw new IOException("a control channel can neither share its link nor resume");
  }

  /** Returns the channel for the messages of an open stack, reconnecting if need be. */
  SignalChannel liveChannel(SignalChannel original) throws IOException {
    return purpose instanceof Data data ? data.control().channel() : original;
  }

  SSLEngine newTlsEngine(boolean client) {
    Trust own = purpose instanceof Control(Trust shown) ? shown : peer.credentials.own();
    return peer.credentials.newEngine(own, client);
  }
}
