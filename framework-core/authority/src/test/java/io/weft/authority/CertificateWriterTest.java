package io.weft.authority;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.Role;
import java.math.BigInteger;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Date;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CertificateWriterTest {
  @ParameterizedTest
  @CsvSource({
    "EC, SHA256withECDSA, 2049-12-31T23:59:59.999Z, 0",
    "EC, SHA256withECDSA, 2050-01-01T00:00:00Z, 63",
    "RSA, SHA256withRSA, 2031-02-03T04:05:06Z, 1",
    "Ed25519, Ed25519, 2031-02-03T04:05:06Z, 40",
    "Ed448, Ed448, 2131-12-13T14:15:16Z, 60"
  })
  void itSignsTheSameBytesAsBouncyCastle(String kind, String algorithm, Instant end, int nameChars)
      throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(kind);
    if (kind.equals("RSA")) {
      generator.initialize(1024);
    }
    KeyPair keys = generator.generateKeyPair();
    BigInteger serial = BigInteger.ONE.shiftLeft(nameChars);
    X500Principal issuer = new X500Principal("CN=Zoë, O=Lyon");
    X500Principal subject = new X500Principal("CN=ticket 1");
    Instant start = Instant.parse("2005-06-07T08:09:10.5Z");
    String name = "n".repeat(nameChars);
    Grant grant = nameChars == 0 ? null : new Grant(Role.NODE, name, name);

    X509Certificate own =
        new CertificateWriter(serial, issuer, subject, keys.getPublic(), start, end, grant)
            .sign(keys.getPrivate());

    X509v3CertificateBuilder builder =
        new JcaX509v3CertificateBuilder(
            issuer, serial, Date.from(start), Date.from(end), subject, keys.getPublic());
    builder.addExtension(
        Extension.basicConstraints,
        true,
        new BasicConstraints(Credential.MAX_LINKS - (grant == null ? 1 : 2)));
    builder.addExtension(
        Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature | KeyUsage.keyCertSign));
    if (grant != null) {
      builder.addExtension(
          new ASN1ObjectIdentifier(Grant.OID), false, new DEROctetString(grant.encode()));
    }
    var theirs = builder.build(new JcaContentSignerBuilder(algorithm).build(keys.getPrivate()));
    assertArrayEquals(
        theirs.toASN1Structure().getTBSCertificate().getEncoded(), own.getTBSCertificate());
    own.verify(keys.getPublic());
  }
}
