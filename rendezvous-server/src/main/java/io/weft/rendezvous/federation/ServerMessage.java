package io.weft.rendezvous.federation;

import io.weft.NodeName;
import io.weft.support.wire.FieldWriter;
import java.util.List;
import java.util.Map;

/**
 * One frame between two servers. A connection starts with {@link Hello}, {@link RelayHop} or {@link
 * CalledBack}. A forwarded message counts its {@code hops}, so that it cannot loop while the
 * servers' routes disagree.
 */
@SuppressWarnings("ArrayRecordComponent") // Opaque bytes that are only passed on.
public sealed interface ServerMessage {
  /** The hop limit of a forwarded message. */
  int MAX_HOPS = 16;

  /** The most links that one server has to others. */
  int MAX_NEIGHBOURS = 256;

  default byte[] encode() {
    return ServerMessageCodec.encode(this).toBytes();
  }

  /** Opens a peer link, in both directions. It has the sender's version of each table. */
  record Hello(long server, Map<Long, Long> versions) implements ServerMessage {}

  /** Sent every second, so that a dead link is detected. */
  record KeepAlive() implements ServerMessage {}

  /** The rows of a server's table that follow the version {@code after}. */
  record TableUpdate(long server, ServerIdentity identity, long after, List<TableRow> rows)
      implements ServerMessage {}

  /** Requests the rows of a table that follow this version. */
  record Resend(long server, long version) implements ServerMessage {}

  /** An encoded {@code Routed} or {@code Undeliverable} that is forwarded to a node. */
  record NodeMessage(NodeName to, int hops, byte[] message) implements ServerMessage {}

  /** A message for the server {@code to}, which other servers forward. */
  sealed interface Addressed extends ServerMessage {
    long to();

    int hops();

    /** Returns a copy with one more hop. */
    default Addressed onward() {
      int next = hops() + 1;
      return switch (this) {
        case Probe m -> new Probe(m.to, next, m.from, m.request, m.incarnation, m.claimant);
        case ProbeResult m -> new ProbeResult(m.to, next, m.request, m.alive);
        case StatusRequest m -> new StatusRequest(m.to, next, m.from);
        case ServerStatus m -> new ServerStatus(m.to, next, m.from, m.site, m.address);
        case NodeReport m -> new NodeReport(m.to, next, m.from, m.name, m.incarnation, m.report);
      };
    }
  }

  /** Asks server {@code to} to probe its holder of a name, and to drop it if it is dead. */
  record Probe(
      long to, int hops, long from, long request, long incarnation, RowValue.Registration claimant)
      implements Addressed {}

  /** The answer to a {@link Probe}. */
  record ProbeResult(long to, int hops, long request, boolean alive) implements Addressed {}

  /** Makes this connection one hop of a relayed link to a node. No further frame follows. */
  record RelayHop(NodeName to, int hops, byte[] token) implements ServerMessage {}

  /** Asks the server that dialled this link to open a connection for a {@link RelayHop}. */
  record CallBack(long request) implements ServerMessage {}

  /** Opens the connection that a {@link CallBack} asked for. */
  record CalledBack(long request) implements ServerMessage {}

  /** Says why a {@link CallBack} failed. */
  record CallFailed(long request, String reason) implements ServerMessage {}

  /** Floods a revocation list. It is {@code confirmed} unless it came only from a node. */
  record Revoked(byte[] list, boolean confirmed) implements ServerMessage {}

  /** A message that only the status page needs, so a busy link drops it. */
  sealed interface StatusMessage extends Addressed {}

  /** Asks server {@code to} for its status, and for the paths of its nodes. */
  record StatusRequest(long to, int hops, long from) implements StatusMessage {}

  /** Answers a {@link StatusRequest} with the site of the server's ticket, and its address. */
  record ServerStatus(long to, int hops, long from, String site, String address)
      implements StatusMessage {}

  /** A node's answer: an encoded {@code Report}, encrypted for the server that asked. */
  record NodeReport(long to, int hops, long from, NodeName name, long incarnation, byte[] report)
      implements StatusMessage {
    /** Returns what the encryption of a report authenticates. */
    public static byte[] context(long from, NodeName name, long incarnation) {
      return new FieldWriter(0)
          .number(1, from)
          .text(2, name.toString())
          .number(3, incarnation)
          .toBytes();
    }
  }

  /** Any other message, which is ignored. */
  record Unknown(int type) implements ServerMessage {}
}
