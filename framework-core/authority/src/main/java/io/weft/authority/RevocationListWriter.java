package io.weft.authority;

import io.weft.trust.RevocationList;
import io.weft.trust.Signatures;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.security.interfaces.EdECKey;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.TreeMap;
import org.bouncycastle.asn1.x509.CRLNumber;
import org.bouncycastle.asn1.x509.CRLReason;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.X509v2CRLBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v2CRLBuilder;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * Makes X.509 revocation lists. BouncyCastle lays them out and the JDK signs, since BouncyCastle's
 * provider takes 300 ms to load.
 */
final class RevocationListWriter {
  private RevocationListWriter() {}

  static RevocationList sign(
      X509Certificate certificate,
      PrivateKey key,
      BigInteger number,
      Map<BigInteger, Instant> entries) {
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
}
