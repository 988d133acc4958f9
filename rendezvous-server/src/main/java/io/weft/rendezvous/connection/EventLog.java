package io.weft.rendezvous.connection;

import io.weft.NodeName;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.log.Log;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.lang.System.Logger.Level;
import java.util.Optional;

/** Records joins, leaves, links and refusals in the server's log, and in its audit log, if any. */
public record EventLog(Level level, Optional<AuditLog> audit) {
  /** The server's log. Any line may quote a client, so each is made printable. */
  public static final Log LOG = Log.sanitizing("io.weft.rendezvous");

  /** Logs an event that is not audited. */
  public void event(String line) {
    LOG.log(level, line, null);
  }

  public void joined(NodeName node, TlsConnection client) {
    event(node + " joined from " + client);
    audit.ifPresent(
        out -> out.write("join", new Json().put("node", node).putAll(about("", client))));
  }

  public void left(NodeName node, TlsConnection client, String reason) {
    event(node + " left: " + reason);
    audit.ifPresent(
        out -> out.write("leave", new Json().put("node", node).putAll(about(client, reason))));
  }

  public void linked(TlsConnection server) {
    event("linked with the rendezvous at " + server);
    audit.ifPresent(out -> out.write("link", about("", server)));
  }

  public void unlinked(TlsConnection server, String reason) {
    event("lost the link with the rendezvous at " + server + ": " + reason);
    audit.ifPresent(out -> out.write("unlink", about(server, reason)));
  }

  /** Audits one end of a relayed link that has ended. */
  public void relayed(
      TlsConnection end, TlsConnection peer, Optional<NodeName> towards, long sent, long received) {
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

  public void auditRefusal(TlsConnection client, String reason) {
    audit.ifPresent(out -> out.writeRefusal(about("", client), reason));
  }

  /** Audits the refusal of a client that has presented no valid ticket. */
  void auditRefusal(String address, String reason) {
    audit.ifPresent(out -> out.writeRefusal(new Json().put("address", address), reason));
  }

  private static Json about(TlsConnection client, String reason) {
    return about("", client).put("reason", Text.printable(reason));
  }

  private static Json about(String prefix, TlsConnection client) {
    return new Json()
        .put(prefix + "address", Text.hostPort(client.address))
        .put(prefix + "site", client.credential().site())
        .put(prefix + "ticket", client.credential().id())
        .put(prefix + "issued_ticket", client.credential().originId());
  }
}
