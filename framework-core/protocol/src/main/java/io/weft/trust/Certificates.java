package io.weft.trust;

import io.weft.internal.codec.Sha256;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Reads and writes certificates, and checks them against a clock. */
final class Certificates {
  private static final int MAX_BYTES = 8 * 1024;

  /** Behind a credential's tickets can come a site's certificate, and the authorities above it. */
  private static final int MAX_CHAIN = Credential.MAX_LINKS + 4;

  private Certificates() {}

  static String fingerprint(byte[] data) {
    return HexFormat.of().formatHex(Sha256.create().digest(data), 0, 8);
  }

  static X509Certificate decode(byte[] der) throws CertificateException {
    if (der.length > MAX_BYTES) {
      throw new CertificateException(
          "a certificate has " + der.length + " bytes; the limit is " + MAX_BYTES);
    }
    try {
      return (X509Certificate)
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(der));
    } catch (CertificateException | RuntimeException e) {
      throw new CertificateException("a certificate is malformed", e);
    }
  }

  static List<X509Certificate> decodeChain(List<byte[]> encoded) throws CertificateException {
    if (encoded.isEmpty() || encoded.size() > MAX_CHAIN) {
      checkLength(encoded.size());
    }
    List<X509Certificate> chain = new ArrayList<>();
    for (byte[] der : encoded) {
      chain.add(decode(der));
    }
    return chain;
  }

  static void checkLength(int links) throws CertificateException {
    if (links < 1 || links > Credential.MAX_LINKS) {
      throw new CertificateException(
          "a credential has 1 to " + Credential.MAX_LINKS + " certificates, not " + links);
    }
  }

  static byte[] encode(X509Certificate certificate) {
    try {
      return certificate.getEncoded();
    } catch (CertificateEncodingException e) {
      throw new IllegalStateException("a certificate that was read cannot be written", e);
    }
  }

  static String id(X509Certificate certificate) {
    return certificate.getSerialNumber().toString(16);
  }

  static Instant start(X509Certificate certificate) {
    return certificate.getNotBefore().toInstant();
  }

  static Instant end(X509Certificate certificate) {
    return certificate.getNotAfter().toInstant();
  }

  static void checkCurrent(List<X509Certificate> chain, Instant now) throws CertificateException {
    for (X509Certificate link : chain) {
      boolean expired = now.isAfter(end(link));
      if (expired || now.isBefore(start(link))) {
        throw new CertificateException(
            "ticket %s %s: it is valid from %s to %s, and the local time is %s; %s"
                .formatted(
                    id(link),
                    expired ? "has expired" : "is not yet valid",
                    start(link),
                    end(link),
                    now.truncatedTo(ChronoUnit.SECONDS),
                    expired
                        ? "get a new one with `weft invite`, or correct the clock"
                        : "correct the clock here or where it was issued"));
      }
    }
  }
}
