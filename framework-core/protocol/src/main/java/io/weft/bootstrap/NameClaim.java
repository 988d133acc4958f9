package io.weft.bootstrap;

import io.weft.NodeName;
import io.weft.support.wire.FieldWriter;
import io.weft.trust.Credential;
import io.weft.trust.Ticket;

/**
 * The statement that a node signs when it registers, so that other servers need not trust the
 * node's server.
 *
 * @param serverSite the site of the server's ticket. A server of one site cannot reuse a claim that
 *     was made to a server of the whole grid.
 */
public record NameClaim(NodeName name, long incarnation, long attempt, String serverSite) {
  /** Returns the request for this name, signed with that ticket. */
  public BootstrapMessage.Register register(Ticket ticket) {
    return new BootstrapMessage.Register(name, incarnation, attempt, sign(ticket));
  }

  public Bytes sign(Ticket ticket) {
    return new Bytes(ticket.sign(encode()));
  }

  /** Returns whether the credential allows the name, and its holder made the signature. */
  public boolean isSignedBy(Credential node, Bytes signature) {
    return node.allows(name) && node.signed(encode(), signature.array());
  }

  private byte[] encode() {
    return new FieldWriter(0)
        .text(1, "weft registration")
        .text(2, name.toString())
        .number(3, incarnation)
        .number(4, attempt)
        .text(5, serverSite)
        .toBytes();
  }
}
