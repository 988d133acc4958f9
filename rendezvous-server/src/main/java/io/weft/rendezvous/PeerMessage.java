package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.support.wire.FieldWriter;
import java.util.List;
import java.util.Map;

/**
 * One frame between two servers. A connection starts with {@link Hello}, {@link Leg} or {@link
 * CalledBack}. A forwarded message counts its {@code hops}, so that it cannot loop while the
 * servers' routes disagree.
 */
@SuppressWarnings("ArrayRecordComponent") // Opaque bytes that are only passed on.
sealed interface PeerMessage {
  /** The hop limit of a forwarded message. */
  int MAX_HOPS = 16;

  /** The most links that one server has to others. */
  int MAX_NEIGHBOURS = 256;

  default byte[] encode() {
    return PeerCodec.encode(this);
  }

  /** Opens a peer link, in both directions. It has the sender's version of each table. */
  record Hello(long server, Map<Long, Long> versions) implements PeerMessage {}

  /** Sent every second, so that a dead link is detected. */
  record Beat() implements PeerMessage {}

  /** The rows of a server's table that follow the version {@code after}. */
  record News(long server, ServerIdentity identity, long after, List<TableRow> lines)
      implements PeerMessage {}

  /** Requests the rows of a table that follow this version. */
  record Rewind(long server, long version) implements PeerMessage {}

  /** An encoded {@code Routed} or {@code Undeliverable} that is forwarded to a node. */
  record Mail(NodeName to, int hops, byte[] message) implements PeerMessage {}

  /** A message for the server {@code to}, which other servers forward. */
  sealed interface Addressed extends PeerMessage {
    long to();

    int hops();

    /** Returns a copy with one more hop. */
    Addressed onward();
  }

  /**
   * Asks server {@code to} whether its node keeps a name against a claimant. If not, that server
   * drops the node.
   */
  record Probe(long to, int hops, long from, long request, long incarnation, Fact.Holder claimant)
      implements Addressed {
    @Override
    public Probe onward() {
      return new Probe(to, hops + 1, from, request, incarnation, claimant);
    }
  }

  /** The answer to a {@link Probe}. */
  record Verdict(long to, int hops, long request, boolean alive) implements Addressed {
    @Override
    public Verdict onward() {
      return new Verdict(to, hops + 1, request, alive);
    }
  }

  /** Makes this connection one hop of a relayed link to a node. No further frame follows. */
  record Leg(NodeName to, int hops, byte[] token) implements PeerMessage {}

  /** Asks the server that dialled this link for a connection, on which a {@link Leg} will come. */
  record CallBack(long request) implements PeerMessage {}

  /** Opens the connection that a {@link CallBack} asked for. */
  record CalledBack(long request) implements PeerMessage {}

  /** Says why a {@link CallBack} failed. */
  record CallFailed(long request, String reason) implements PeerMessage {}

  /** Floods a revocation list. It is {@code confirmed} unless it came only from a node. */
  record Revoked(byte[] list, boolean confirmed) implements PeerMessage {}

  /** A message that only the status page needs, so a busy link drops it. */
  sealed interface Observation extends Addressed {
    long from();
  }

  /** Asks server {@code to} for its status, and for the paths of its nodes. */
  record Inquiry(long to, int hops, long from) implements Observation {
    @Override
    public Inquiry onward() {
      return new Inquiry(to, hops + 1, from);
    }
  }

  /** A server's own answer to an {@link Inquiry}: the site of its ticket, and where it listens. */
  record Portrait(long to, int hops, long from, String site, String address)
      implements Observation {
    @Override
    public Portrait onward() {
      return new Portrait(to, hops + 1, from, site, address);
    }
  }

  /** A node's answer: an encoded {@code Report}, encrypted for the server that asked. */
  record Account(long to, int hops, long from, NodeName name, long incarnation, byte[] report)
      implements Observation {
    @Override
    public Account onward() {
      return new Account(to, hops + 1, from, name, incarnation, report);
    }

    /** Returns what the encryption of a report authenticates. */
    static byte[] context(long from, NodeName name, long incarnation) {
      return new FieldWriter(0)
          .number(1, from)
          .text(2, name.toString())
          .number(3, incarnation)
          .toBytes();
    }
  }

  /** Any other message, which is ignored. */
  record Other(int type) implements PeerMessage {}
}
