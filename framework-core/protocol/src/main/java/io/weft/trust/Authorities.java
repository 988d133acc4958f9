package io.weft.trust;

import static java.util.Objects.requireNonNull;

import io.weft.internal.text.Text;
import java.security.GeneralSecurityException;
import java.security.cert.CRLException;
import java.security.cert.CertPath;
import java.security.cert.CertPathValidator;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.PKIXCertPathValidatorResult;
import java.security.cert.PKIXParameters;
import java.security.cert.PKIXReason;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * The trust anchors of a grid: the root that {@code weft init} made, or a site's own X.509
 * authorities with a map of their subjects.
 *
 * <p>Under a site's authorities a chain has two parts: first tickets, which carry grants, and then
 * the site's certificates, the first of which has its grant from the map.
 */
public final class Authorities {
  /** The most certificates of authorities in a ticket. */
  public static final int MAX_CERTIFICATES = 16;

  private final List<X509Certificate> certificates;
  private final @Nullable SubjectMap subjects;

  private Authorities(List<X509Certificate> certificates, @Nullable SubjectMap subjects) {
    if (certificates.isEmpty() || certificates.size() > MAX_CERTIFICATES) {
      throw new IllegalArgumentException(
          "a grid has 1 to " + MAX_CERTIFICATES + " authorities, not " + certificates.size());
    }
    this.certificates = List.copyOf(certificates);
    this.subjects = subjects;
  }

  /** Returns the root of a grid that {@code weft init} made. */
  public static Authorities of(X509Certificate root) {
    return new Authorities(List.of(root), null);
  }

  /** Returns a site's own. A chain must lead to one that no other of them has issued. */
  public static Authorities of(List<X509Certificate> certificates, SubjectMap subjects) {
    return new Authorities(certificates, subjects);
  }

  List<X509Certificate> certificates() {
    return certificates;
  }

  Optional<SubjectMap> subjects() {
    return Optional.ofNullable(subjects);
  }

  /** Returns the authorities to which chains lead. */
  public List<X509Certificate> roots() {
    return certificates.stream().filter(this::isRoot).toList();
  }

  private boolean isRoot(X509Certificate candidate) {
    X500Principal issuer = candidate.getIssuerX500Principal();
    return issuer.equals(candidate.getSubjectX500Principal())
        || certificates.stream().noneMatch(other -> other.getSubjectX500Principal().equals(issuer));
  }

  /** Returns sixteen hex digits for the key of each authority. */
  public List<String> keyIds() {
    return certificates.stream().map(Authorities::keyId).toList();
  }

  private static String keyId(X509Certificate authority) {
    return Certificates.fingerprint(authority.getPublicKey().getEncoded());
  }

  /** Reads what a chain grants, and checks that it only narrows. It checks no signature. */
  Credential read(List<X509Certificate> chain) throws CertificateException {
    int tickets = ticketsIn(chain);
    if (subjects == null) {
      return new Credential(chain, tickets, certificates.getFirst(), Grant.of(chain.getLast()));
    }
    X509Certificate holder = chain.get(tickets);
    return new Credential(chain, tickets, holder, grantOf(holder));
  }

  /** Returns what the map grants to a certificate that one of a site's authorities has issued. */
  public Grant grantOf(X509Certificate holder) throws CertificateException {
    String subject = SubjectMap.show(holder.getSubjectX500Principal());
    if (holder.getBasicConstraints() >= 0) {
      throw new CertificateException(
          "the certificate of " + subject + " is an authority's; use that of a person or a host");
    }
    boolean[] usage = holder.getKeyUsage();
    if (usage != null && !usage[0]) {
      throw new CertificateException(
          "the certificate of " + subject + " lacks the key usage digitalSignature");
    }
    return requireNonNull(subjects).grantOf(holder.getSubjectX500Principal());
  }

  private int ticketsIn(List<X509Certificate> chain) throws CertificateException {
    int tickets = chain.size();
    if (subjects != null) {
      tickets = (int) chain.stream().takeWhile(Grant::isIn).count();
      if (tickets == chain.size()) {
        throw new CertificateException(otherGrid());
      }
    }
    Certificates.checkLength(tickets);
    return tickets;
  }

  /** Checks that a chain leads to a root, only narrows, and is valid at that time. */
  Credential verify(List<X509Certificate> chain, Instant now) throws CertificateException {
    int tickets = subjects == null ? chain.size() : ticketsIn(chain);
    try {
      Set<TrustAnchor> anchors =
          roots().stream().map(root -> new TrustAnchor(root, null)).collect(Collectors.toSet());
      if (subjects == null) {
        validate(chain, anchors, now);
      } else {
        List<X509Certificate> issued = chain.subList(tickets, chain.size());
        RootConstraints.check(validate(issued, anchors, now).getTrustedCert(), issued);
        // As an anchor, the holder's certificate may sign although it is no authority's.
        X509Certificate holder = chain.get(tickets);
        validate(
            chain.subList(0, tickets),
            Set.of(new TrustAnchor(holder.getSubjectX500Principal(), holder.getPublicKey(), null)),
            now);
      }
    } catch (GeneralSecurityException | RuntimeException e) {
      if (e instanceof CertPathValidatorException invalid
          && invalid.getReason() == PKIXReason.NO_TRUST_ANCHOR) {
        throw new CertificateException(otherGrid(), e);
      }
      Certificates.checkLength(tickets);
      Certificates.checkCurrent(chain, now);
      throw new CertificateException(
          "the other end's ticket is not valid: " + Text.printable(Text.reason(e)), e);
    }
    return read(chain);
  }

  private String otherGrid() {
    return "the other end belongs to another grid: "
        + (subjects == null
            ? "its ticket and the one used here do not come from the same `weft init`"
            : "its ticket leads to none of the authorities that `weft enrol` was given here");
  }

  /** Returns the anchor to which the chain leads. */
  private static TrustAnchor validate(
      List<X509Certificate> chain, Set<TrustAnchor> anchors, Instant now)
      throws GeneralSecurityException {
    PKIXParameters parameters = new PKIXParameters(anchors);
    parameters.setRevocationEnabled(false);
    parameters.setDate(Date.from(now));
    // Qualifiers are notices for people, and no policy decides anything here.
    parameters.setPolicyQualifiersRejected(false);
    CertPath path = CertificateFactory.getInstance("X.509").generateCertPath(chain);
    return ((PKIXCertPathValidatorResult)
            CertPathValidator.getInstance("PKIX").validate(path, parameters))
        .getTrustAnchor();
  }

  /** Checks that one of these authorities has signed a list, and returns its key's ID. */
  public String verify(RevocationList list) throws CRLException {
    return certificates.stream()
        .filter(list::isSignedBy)
        .findFirst()
        .map(Authorities::keyId)
        .orElseThrow(
            () ->
                new CRLException(
                    "the revocation list is not signed by an authority of this grid: it names "
                        + SubjectMap.show(list.issuer())));
  }
}
