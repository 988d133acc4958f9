package io.weft.authority;

import io.weft.support.wire.Fields;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.Ticket;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** Does what the holder of a ticket can do with it: take it apart, and sign another. */
public final class DerivedTickets {
  private DerivedTickets() {}

  /** Returns a ticket with a new key and a chain that is one link longer. */
  public static Ticket from(Ticket parent) throws IOException, GeneralSecurityException {
    Credential credential = parent.credential();
    Grant grant = new Grant(credential.role(), credential.site(), credential.names());
    Issuer child =
        new Issuer(credential.chain().getFirst(), keyOf(parent))
            .issue(grant, Instant.now(), credential.expires());
    List<X509Certificate> chain = new ArrayList<>(credential.chain());
    chain.addFirst(child.certificate);
    return Ticket.of(parent.rendezvous(), rootOf(parent), chain, child.key);
  }

  public static X509Certificate rootOf(Ticket ticket) throws IOException, GeneralSecurityException {
    var root = new ByteArrayInputStream(field(ticket, 2));
    return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(root);
  }

  public static PrivateKey keyOf(Ticket ticket) throws IOException, GeneralSecurityException {
    return KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(field(ticket, 3)));
  }

  private static byte[] field(Ticket ticket, int tag) throws ProtocolException {
    byte[] bytes = Base64.getUrlDecoder().decode(ticket.encode().substring("weft1.".length()));
    return Fields.parse(Arrays.copyOf(bytes, bytes.length - Integer.BYTES)).bytes(tag);
  }
}
