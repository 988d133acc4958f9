package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.NodeName;
import io.weft.internal.log.AuditLog;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.lang.System.Logger.Level;
import java.util.Optional;

/** Records joins, leaves, links and refusals in the server's log, and in its audit log, if any. */
record EventLog(Level level, Optional<AuditLog> audit) {
  /** Logs an event that is not audited. */
  void event(String line) {
    LOG.log(level, line, null);
  }

  void joined(NodeName node, Client client) {
    event(node + " joined from " + client);
    audit.ifPresent(
        out -> out.write("join", new Json().put("node", node).putAll(about("", client))));
  }

  void left(NodeName node, Client client, String reason) {
    event(node + " left: " + reason);
    audit.ifPresent(
        out -> out.write("leave", new Json().put("node", node).putAll(about(client, reason))));
  }

  void linked(Client server) {
    event("linked with the rendezvous at " + server);
    audit.ifPresent(out -> out.write("link", about("", server)));
  }

  void unlinked(Client server, String reason) {
    event("lost the link with the rendezvous at " + server + ": " + reason);
    audit.ifPresent(out -> out.write("unlink", about(server, reason)));
  }

  /** Audits one end of a relayed link that has ended. */
  void relayed(Client end, Client peer, Optional<NodeName> towards, long sent, long received) {
    audit.ifPresent(
        out ->
            out.write(
                "relay",
                about("", end)
                    .putAll(about("peer_", peer))
                    .put("to", towards.orElse(null))
                    .put("sent", sent)
                    .put("received", received)));
  }

  void auditRefusal(Client client, String reason) {
    audit.ifPresent(out -> out.writeRefusal(about("", client), reason));
  }

  /** Audits the refusal of a client that has presented no valid ticket. */
  void auditRefusal(String address, String reason) {
    audit.ifPresent(out -> out.writeRefusal(new Json().put("address", address), reason));
  }

  private static Json about(Client client, String reason) {
    return about("", client).put("reason", Text.printable(reason));
  }

  private static Json about(String prefix, Client client) {
    return new Json()
        .put(prefix + "address", Text.hostPort(client.address))
        .put(prefix + "site", client.credential().site())
        .put(prefix + "ticket", client.credential().id())
        .put(prefix + "issued_ticket", client.credential().originId());
  }
}
