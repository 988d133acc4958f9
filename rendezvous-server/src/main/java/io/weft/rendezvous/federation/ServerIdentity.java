package io.weft.rendezvous.federation;

import io.weft.bootstrap.Bytes;
import io.weft.support.wire.FieldWriter;
import io.weft.trust.Credential;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Binds the keys that a server generates at its start to its ticket. The server's ID is a hash of
 * the signing key, so nobody else can write its table, and a renewal changes neither.
 *
 * @param serial rises with each renewal
 * @param ticketSignature made with the ticket, and {@code keySignature} with the signing key
 * @param credential set once this server has verified the chain. It is not transmitted.
 */
public record ServerIdentity(
    Bytes signingKey,
    Bytes agreementKey,
    long serial,
    List<Bytes> chain,
    Bytes ticketSignature,
    Bytes keySignature,
    @Nullable Credential credential) {

  /** Returns what both signatures cover. */
  public static byte[] statement(
      Bytes signingKey, Bytes agreementKey, long serial, List<Bytes> chain) {
    FieldWriter out =
        new FieldWriter(0)
            .text(1, "weft server")
            .bytes(2, signingKey.array())
            .bytes(3, agreementKey.array())
            .number(4, serial);
    chain.forEach(link -> out.bytes(5, link.array()));
    return out.toBytes();
  }

  public byte[] statement() {
    return statement(signingKey, agreementKey, serial, chain);
  }

  public ServerIdentity verifiedAs(@Nullable Credential verified) {
    return new ServerIdentity(
        signingKey, agreementKey, serial, chain, ticketSignature, keySignature, verified);
  }

  /** Returns the ID of the issued ticket, or nothing if this server does not accept the chain. */
  public String ticket() {
    return credential == null ? "" : credential.originId();
  }
}
