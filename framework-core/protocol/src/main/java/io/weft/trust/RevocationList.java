package io.weft.trust;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.cert.CRLException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.security.cert.X509CRLEntry;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * An authority's revoked tickets, as an immutable X.509 CRL. It applies until another of its series
 * supersedes it. {@link Authorities#verify(RevocationList)} checks its signature.
 */
public final class RevocationList {
  /** The longest list, which fits in one frame. */
  public static final int MAX_BYTES = 60 * 1024;

  private static final String NUMBER = "2.5.29.20";
  private static final String DISTRIBUTION_POINT = "2.5.29.28";
  private static final String SIGNING_KEY = "2.5.29.35";

  private final X509CRL crl;
  private final byte[] encoded;
  private final BigInteger number;

  /**
   * Tells apart the lists that an authority keeps side by side: for each of its keys, or each part
   * of its certificates. It is empty if the list names neither.
   */
  private final String series;

  private final Map<BigInteger, Instant> entries = new HashMap<>();

  private RevocationList(X509CRL crl) throws CRLException {
    this.crl = crl;
    encoded = crl.getEncoded();
    if (encoded.length > MAX_BYTES) {
      throw new CRLException(
          "the revocation list has " + encoded.length + " bytes; the limit is " + MAX_BYTES);
    }
    Set<String> critical = crl.getCriticalExtensionOIDs();
    if (critical != null && !Set.of(NUMBER, DISTRIBUTION_POINT).containsAll(critical)) {
      throw new CRLException(
          "the revocation list is a delta, or has another critical extension; use a full one");
    }
    // An integer in an octet string, each with a tag and a length of one byte.
    byte[] extension = crl.getExtensionValue(NUMBER);
    number =
        extension == null ? BigInteger.ZERO : new BigInteger(1, extension, 4, extension.length - 4);
    series = seriesOf(crl);
    Set<? extends X509CRLEntry> revoked = crl.getRevokedCertificates();
    if (revoked != null) {
      revoked.forEach(
          one -> entries.put(one.getSerialNumber(), one.getRevocationDate().toInstant()));
    }
  }

  private static String seriesOf(X509CRL crl) {
    ByteArrayOutputStream marks = new ByteArrayOutputStream();
    Stream.of(SIGNING_KEY, DISTRIBUTION_POINT)
        .flatMap(oid -> Stream.ofNullable(crl.getExtensionValue(oid)))
        .forEach(marks::writeBytes);
    return marks.size() == 0 ? "" : Certificates.fingerprint(marks.toByteArray());
  }

  /** Reads a list in DER or PEM. */
  public static RevocationList decode(byte[] bytes) throws CRLException {
    X509CRL crl;
    try {
      crl =
          (X509CRL)
              CertificateFactory.getInstance("X.509").generateCRL(new ByteArrayInputStream(bytes));
    } catch (GeneralSecurityException | RuntimeException e) {
      throw new CRLException("it holds no X.509 revocation list", e);
    }
    try {
      return new RevocationList(crl);
    } catch (RuntimeException e) {
      throw new CRLException("the revocation list is malformed", e);
    }
  }

  public byte[] encode() {
    return encoded.clone();
  }

  /** Returns its number, or 0 if it has none. */
  public BigInteger number() {
    return number;
  }

  /** Returns when each serial number, which is a ticket's ID, was revoked. */
  public Map<BigInteger, Instant> entries() {
    return Collections.unmodifiableMap(entries);
  }

  X500Principal issuer() {
    return crl.getIssuerX500Principal();
  }

  boolean isInSeriesOf(RevocationList other) {
    return issuer().equals(other.issuer()) && series.equals(other.series);
  }

  /** Returns whether it replaces another of the same series. Time decides between equals. */
  public boolean supersedes(RevocationList other) {
    int order = number.compareTo(other.number);
    return order > 0 || (order == 0 && signed().isAfter(other.signed()));
  }

  private Instant signed() {
    return crl.getThisUpdate().toInstant();
  }

  boolean isSignedBy(X509Certificate authority) {
    try {
      crl.verify(authority.getPublicKey());
      return issuer().equals(authority.getSubjectX500Principal());
    } catch (GeneralSecurityException | RuntimeException another) {
      return false;
    }
  }

  /** Serial numbers repeat between a site's authorities, but those of tickets are random. */
  boolean covers(X509Certificate link) {
    return entries.containsKey(link.getSerialNumber())
        && (Grant.isIn(link) || link.getIssuerX500Principal().equals(issuer()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RevocationList that && Arrays.equals(encoded, that.encoded);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(encoded);
  }

  @Override
  public String toString() {
    return "revocation list " + number + " of " + SubjectMap.show(issuer());
  }
}
