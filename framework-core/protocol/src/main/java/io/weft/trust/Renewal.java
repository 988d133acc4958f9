package io.weft.trust;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.NodeName;
import io.weft.support.wire.FieldWriter;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.util.List;

/**
 * Proves, on a channel that was opened with an earlier ticket, that the process now holds a new
 * one.
 *
 * @param signature covers a channel binding that both ends know, so it cannot be replayed elsewhere
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Renewal(List<byte[]> chain, byte[] signature) {
  private static final byte[] CONTEXT = "weft renewal\0".getBytes(UTF_8);

  /** Makes the proof for the channel that {@code binding} stands for. */
  public static Renewal of(Ticket ticket, byte[] binding) {
    return new Renewal(ticket.credential().encoded(), ticket.sign(signed(binding)));
  }

  /** Returns the binding of a node's registration with the rendezvous that showed that ticket. */
  public static byte[] binding(Credential server, NodeName node, long incarnation) {
    return new FieldWriter(0)
        .bytes(1, server.encoded().getFirst())
        .text(2, node.toString())
        .number(3, incarnation)
        .toBytes();
  }

  /** Returns the new credential, if it is valid, allows the name, and its holder made the proof. */
  public Credential verify(Trust trust, NodeName name, byte[] binding) throws CertificateException {
    Credential credential = trust.verify(chain);
    if (!credential.signed(signed(binding), signature)) {
      throw new CertificateException("the holder of " + credential + " did not sign the renewal");
    }
    if (!credential.allows(name)) {
      throw new CertificateException("the new " + credential + " does not allow the name " + name);
    }
    return credential;
  }

  private static byte[] signed(byte[] binding) {
    return ByteBuffer.allocate(CONTEXT.length + binding.length).put(CONTEXT).put(binding).array();
  }
}
