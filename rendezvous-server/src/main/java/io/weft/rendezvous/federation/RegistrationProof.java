package io.weft.rendezvous.federation;

import io.weft.bootstrap.Bytes;
import io.weft.bootstrap.NameClaim;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.trust.Credential;
import java.util.List;

/**
 * A node's certificates and its signature on a registration. Other servers verify this proof, so
 * they need not trust the node's server.
 *
 * @param serverSite as in the {@link NameClaim} that {@code signature} covers
 */
public record RegistrationProof(List<Bytes> chain, String serverSite, Bytes signature) {
  /** The longest chain of a node or a server. One of each fits in a frame. */
  static final int MAX_CHAIN_BYTES = 24 * 1024;

  public static List<Bytes> chainOf(Credential credential) {
    return credential.encoded().stream().map(Bytes::new).toList();
  }

  static int size(List<Bytes> chain) {
    return chain.stream().mapToInt(link -> link.array().length).sum();
  }

  public static RegistrationProof of(Credential node, Credential server, Bytes signature)
      throws RefusedException {
    RegistrationProof claim = new RegistrationProof(chainOf(node), server.site(), signature);
    if (claim.size() > MAX_CHAIN_BYTES) {
      throw new RefusedException(
          "the ticket's certificates and signature have %s bytes; the limit is %s"
              .formatted(claim.size(), MAX_CHAIN_BYTES));
    }
    return claim;
  }

  public int size() {
    return size(chain) + signature.array().length;
  }
}
