package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.support.wire.FieldWriter;
import java.util.List;
import java.util.Map;

/**
 * One frame between two servers. The first of a connection is {@link Hello}, {@link Leg} or {@link
 * CalledBack}. What crosses several servers counts its {@code hops}, so that it cannot circle while
 * they disagree about the way.
 */
@SuppressWarnings("ArrayRecordComponent") // Opaque bytes that are only passed on.
sealed interface PeerMessage {
  /** The most links between servers that anything crosses. */
  int MAX_HOPS = 16;

  /** The most links that one server has to others. */
  int MAX_NEIGHBOURS = 256;

  default byte[] encode() {
    return PeerCodec.encode(this);
  }

  /** Opens a peer link, and answers that. It says how far the sender has each ledger. */
  record Hello(long server, Map<Long, Long> versions) implements PeerMessage {}

  /** A sign of life. */
  record Beat() implements PeerMessage {}

  /** The next lines of a server's ledger, for one who has it up to the version {@code after}. */
  record News(long server, ServerIdentity identity, long after, List<TableRow> lines)
      implements PeerMessage {}

  /** The sender has that ledger only up to this version. */
  record Rewind(long server, long version) implements PeerMessage {}

  /** An encoded {@code Routed} or {@code Undeliverable}, on its way to a node. */
  record Mail(NodeName to, int hops, byte[] message) implements PeerMessage {}

  /** Is for the server {@code to}, and others pass it on. */
  sealed interface Addressed extends PeerMessage {
    long to();

    int hops();

    /** Returns it as it crosses one more link. */
    Addressed onward();
  }

  /**
   * Asks server {@code to} whether its holder keeps the name against a claimant, and else to drop
   * it.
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

  /** Says why a {@link CallBack} came to nothing. */
  record CallFailed(long request, String reason) implements PeerMessage {}

  /** Passes on a revocation list. It is {@code confirmed} unless only a node has brought it. */
  record Revoked(byte[] list, boolean confirmed) implements PeerMessage {}

  /** Serves only the status of the grid, so a busy link drops it. */
  sealed interface Observation extends Addressed {
    long from();
  }

  /** Has server {@code to} ask its nodes for their paths. */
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
