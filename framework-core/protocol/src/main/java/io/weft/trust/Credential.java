package io.weft.trust;

import io.weft.NodeName;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The public part of a ticket: a certificate chain in which no certificate grants more than its
 * signer has. It comes from {@link Trust}, which has verified it, or from one's own {@link Ticket}.
 */
public final class Credential {
  /** The most tickets in a chain. */
  public static final int MAX_LINKS = 4;

  private final List<X509Certificate> chain;
  private final Grant grant;
  private final int tickets;
  private final String originId;
  private final String owner;

  /**
   * Reads the grants and checks that they narrow. Signatures and the time are the caller's.
   *
   * @param tickets how many links, from the first on, carry a grant
   * @param origin signed the last of those, and could grant {@code widest}
   */
  Credential(List<X509Certificate> links, int tickets, X509Certificate origin, Grant widest)
      throws CertificateException {
    chain = List.copyOf(links);
    this.tickets = tickets;
    X509Certificate signer = origin;
    Grant narrowest = widest;
    for (X509Certificate link : chain.subList(0, tickets).reversed()) {
      Grant own = Grant.of(link);
      if (!narrowest.covers(own)) {
        throw new CertificateException(
            "ticket %s claims more than its signer has: it is for %s, and its signer for %s"
                .formatted(Certificates.id(link), own, narrowest));
      }
      if (Certificates.end(link).isAfter(Certificates.end(signer))) {
        throw new CertificateException(
            "ticket %s claims more than its signer has: it lasts until %s, and its signer until %s"
                .formatted(
                    Certificates.id(link), Certificates.end(link), Certificates.end(signer)));
      }
      signer = link;
      narrowest = own;
    }
    grant = narrowest;
    originId = Certificates.id(chain.get(Math.min(tickets, chain.size() - 1)));
    // The holder signs every link but the one that an authority issued, so only that one counts.
    owner =
        tickets < chain.size()
            ? SubjectMap.show(origin.getSubjectX500Principal())
            : Objects.requireNonNullElse(widest.owner(), originId);
  }

  /** Returns the holder's certificate, then those that signed it, without the root. */
  public List<X509Certificate> chain() {
    return chain;
  }

  /** Returns {@link #chain} in DER, as {@link Trust#verify} takes it. */
  public List<byte[]> encoded() {
    return chain.stream().map(Certificates::encode).toList();
  }

  /** Returns the serial number of the holder's certificate, in hex. */
  public String id() {
    return Certificates.id(chain.getFirst());
  }

  /**
   * Returns the {@link #id} of the ticket that the authority itself issued: this one, or the one
   * from which it derives, or a site's certificate. A holder can derive any number of tickets, but
   * cannot change this.
   */
  public String originId() {
    return originId;
  }

  /**
   * Returns the person whose ticket this is: the name that the authority signed into it, or else
   * {@link #originId}. Under a site's PKI it is the subject of the holder's certificate.
   */
  public String owner() {
    return owner;
  }

  /**
   * Returns whether this is a derived ticket that may have fewer rights than {@code other}. An
   * issued ticket never is, and neither is {@code other} itself or one from which it derives. Any
   * other derived ticket is, unless both are derived, neither from the other, and this one covers
   * the other's names and lifetime.
   */
  public boolean isNarrowerThan(Credential other) {
    if (!isDerived() || other.chain.contains(chain.getFirst())) {
      return false;
    }
    return !other.isDerived()
        || chain.contains(other.chain.getFirst())
        || !grant.covers(other.grant)
        || expires().isBefore(other.expires());
  }

  private boolean isDerived() {
    return tickets > 1;
  }

  /** Returns whether the chain has room for a further ticket. */
  public boolean canSign() {
    return tickets < MAX_LINKS;
  }

  /** Returns its role, site and names. */
  public Grant grant() {
    return grant;
  }

  /** Returns what the holder may be. */
  public Role role() {
    return grant.role();
  }

  /** Returns the holder's site, which is {@code *} for a rendezvous of the whole grid. */
  public String site() {
    return grant.site();
  }

  /** Returns the pattern of the names that the holder may take. */
  public String names() {
    return grant.names();
  }

  /** Returns the last moment at which it is valid. */
  public Instant expires() {
    return Certificates.end(chain.getFirst());
  }

  /** Returns whether the holder may be that node. A rendezvous may be none. */
  public boolean allows(NodeName name) {
    return grant.allows(name);
  }

  /** Returns whether the holder is a rendezvous at which the nodes of that site may register. */
  public boolean serves(String site) {
    return role() == Role.RENDEZVOUS && (site().equals("*") || site().equals(site));
  }

  /** Returns whether the holder made {@code signature} with {@link Ticket#sign}. */
  public boolean signed(byte[] data, byte[] signature) {
    return Signatures.verify(chain.getFirst().getPublicKey(), data, signature);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Credential that && chain.equals(that.chain);
  }

  @Override
  public int hashCode() {
    return chain.hashCode();
  }

  /** Returns a phrase such as "ticket 5f0c9a41d27be683 for nodes worker-*.lyon". */
  @Override
  public String toString() {
    return "ticket " + id() + " for " + grant;
  }
}
