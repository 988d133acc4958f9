package io.weft.runtime;

import io.weft.trust.Trust;
import java.io.IOException;
import javax.net.ssl.SSLEngine;

/** What all negotiations with one peer, for one purpose, have in common. */
record NegotiationContext(
    LocalNode local, Hosts hosts, NodeAudit audit, PeerProcess peer, Purpose purpose) {
  /** What the negotiated stacks carry. */
  sealed interface Purpose {}

  /** A control channel. Its TLS shows the ticket of the handshake, even if that is replaced. */
  record Control(Trust shown) implements Purpose {}

  /** Connections and their branches, which outlive any one control channel. */
  record Data(Lifeline control, BranchOpener branches, Deliveries deliveries) implements Purpose {}

  Data data() throws IOException {
    return switch (purpose) {
      case Data data -> data;
      case Control _ ->
          throw new IOException("a control channel can neither share its link nor resume");
    };
  }

  SSLEngine newTlsEngine(boolean client) {
    Trust own =
        switch (purpose) {
          case Control(Trust shown) -> shown;
          case Data _ -> peer.credentials().own();
        };
    return peer.credentials().newEngine(own, client);
  }
}
