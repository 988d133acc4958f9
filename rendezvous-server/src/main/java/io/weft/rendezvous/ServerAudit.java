package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.internal.log.AuditLog;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.util.Optional;

/** What a rendezvous writes to its audit log, if it has one. */
record ServerAudit(Optional<AuditLog> log) {
  static final ServerAudit NONE = new ServerAudit(Optional.empty());

  void joined(NodeName node, Client client) {
    if (log.isPresent()) {
      log.get().write("join", new Json().put("node", node).putAll(about("", client)));
    }
  }

  void left(NodeName node, Client client, String reason) {
    if (log.isPresent()) {
      log.get().write("leave", new Json().put("node", node).putAll(about(client, reason)));
    }
  }

  void linked(Client server) {
    log.ifPresent(out -> out.write("link", about("", server)));
  }

  void unlinked(Client server, String reason) {
    log.ifPresent(out -> out.write("unlink", about(server, reason)));
  }

  /** Records one end of a relayed link that is over. */
  void relayed(Pump end, Optional<NodeName> towards) {
    log.ifPresent(
        out ->
            out.write(
                "relay",
                about("", end.source)
                    .putAll(about("peer_", end.reverse().source))
                    .put("to", towards.orElse(null))
                    .put("sent", end.bytes.sum())
                    .put("received", end.reverse().bytes.sum())));
  }

  void refused(Client client, String reason) {
    log.ifPresent(out -> out.writeRefusal(about("", client), reason));
  }

  void refusedStranger(String address, String reason) {
    log.ifPresent(out -> out.writeRefusal(new Json().put("address", address), reason));
  }

  private static Json about(Client client, String reason) {
    return about("", client).put("reason", Text.printable(reason));
  }

  private static Json about(String prefix, Client client) {
    return new Json()
        .put(prefix + "address", Text.hostPort(client.address))
        .put(prefix + "site", client.credential.site())
        .put(prefix + "ticket", client.credential.id())
        .put(prefix + "issued_ticket", client.credential.originId());
  }
}
