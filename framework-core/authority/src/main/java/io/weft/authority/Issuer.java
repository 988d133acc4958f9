package io.weft.authority;

import io.weft.ConfigException;
import io.weft.trust.Authorities;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.RevocationList;
import io.weft.trust.Signatures;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.interfaces.EdECKey;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.CRLNumber;
import org.bouncycastle.asn1.x509.CRLReason;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v2CRLBuilder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v2CRLBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A certificate with its secret key, which can sign further certificates. BouncyCastle lays them
 * out and the JDK signs, since BouncyCastle's provider takes 300 ms to load.
 */
final class Issuer {
  /** Lets a machine whose clock is a little behind use a new certificate. */
  private static final Duration BACKDATING = Duration.ofMinutes(10);

  private static final SecureRandom RANDOM = new SecureRandom();

  final X509Certificate certificate;
  final PrivateKey key;

  /** Of the certificates that it signs. */
  private final KeyType newKeys;

  Issuer(X509Certificate certificate, PrivateKey key) {
    this(certificate, key, KeyType.P256);
  }

  private Issuer(X509Certificate certificate, PrivateKey key, KeyType newKeys) {
    this.newKeys = newKeys;
    this.certificate = certificate;
    this.key = key;
  }

  /** Makes the self-signed root of a new grid. */
  static Issuer root(Instant now, Instant end) {
    return root(KeyType.P256, now, end);
  }

  static Issuer root(KeyType keys, Instant now, Instant end) {
    return make(keys, null, null, now, end);
  }

  /** Signs a certificate for a new key. Only verifiers check that the grant narrows. */
  Issuer issue(Grant grant, Instant now, Instant end) {
    return make(newKeys, this, grant, now, end);
  }

  /**
   * Returns a ticket for a new key.
   *
   * @param above this certificate and those that signed it, without the root
   * @throws IllegalArgumentException for bad addresses
   */
  Ticket ticket(
      Grant grant,
      Instant end,
      List<X509Certificate> above,
      Authorities authorities,
      List<InetSocketAddress> rendezvous) {
    Issuer holder = issue(grant, Instant.now(), end);
    List<X509Certificate> chain = new ArrayList<>(above);
    chain.addFirst(holder.certificate);
    try {
      return Ticket.of(rendezvous, authorities, chain, holder.key);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("a new ticket is not sound", e);
    }
  }

  /** Returns when a validity period from now ends: on a whole second, and within that limit. */
  static Instant endOf(Duration lifetime, Instant limit) throws ConfigException {
    if (!lifetime.isPositive()) {
      throw new ConfigException("a ticket must last for some time, such as 30d");
    }
    Instant now = Instant.now();
    return lifetime.compareTo(Duration.between(now, limit)) >= 0
        ? limit
        : now.plus(lifetime).plusNanos(999_999_999).truncatedTo(ChronoUnit.SECONDS);
  }

  /** Signs a list of serial numbers, each with the time of its revocation. */
  RevocationList revoke(BigInteger number, Map<BigInteger, Instant> entries) {
    X509v2CRLBuilder builder =
        new JcaX509v2CRLBuilder(certificate.getSubjectX500Principal(), Date.from(Instant.now()));
    builder.setNextUpdate(certificate.getNotAfter());
    new TreeMap<>(entries)
        .forEach((id, when) -> builder.addCRLEntry(id, Date.from(when), CRLReason.unspecified));
    try {
      builder.addExtension(Extension.cRLNumber, false, new CRLNumber(number));
      return RevocationList.decode(builder.build(signerOf(key)).getEncoded());
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException("this Java cannot sign a revocation list", e);
    }
  }

  /** BouncyCastle wants the name of an Edwards curve, where the JDK has one name for both. */
  private static ContentSigner signerOf(PrivateKey key)
      throws GeneralSecurityException, OperatorCreationException {
    String algorithm =
        key instanceof EdECKey edwards ? edwards.getParams().getName() : Signatures.algorithm(key);
    return new JcaContentSignerBuilder(algorithm).build(key);
  }

  private static Issuer make(
      KeyType type, @Nullable Issuer signer, @Nullable Grant grant, Instant now, Instant end) {
    try {
      KeyPair keys = type.generate(RANDOM);
      // Always 16 digits in hex, and positive in eight bytes.
      BigInteger serial = new BigInteger(62, RANDOM).setBit(62);
      X500Principal subject =
          new X500Principal((signer == null ? "CN=grid " : "CN=ticket ") + serial.toString(16));
      X509v3CertificateBuilder builder =
          new JcaX509v3CertificateBuilder(
              signer == null ? subject : signer.certificate.getSubjectX500Principal(),
              serial,
              Date.from(now.minus(BACKDATING)),
              Date.from(end),
              subject,
              keys.getPublic());
      // Below a ticket, which is the first link, come this many signers and one last link.
      int signersBelow = Credential.MAX_LINKS - (signer == null ? 1 : 2);
      builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(signersBelow));
      builder.addExtension(
          Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature | KeyUsage.keyCertSign));
      if (grant != null) {
        builder.addExtension(
            new ASN1ObjectIdentifier(Grant.OID), false, new DEROctetString(grant.encode()));
      }
      PrivateKey signing = signer == null ? keys.getPrivate() : signer.key;
      var signed = builder.build(signerOf(signing));
      return new Issuer(
          new JcaX509CertificateConverter().getCertificate(signed), keys.getPrivate(), type);
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException(
          "this Java cannot make a certificate with a key of type " + type, e);
    }
  }
}
