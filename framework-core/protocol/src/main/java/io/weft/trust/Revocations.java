package io.weft.trust;

import java.security.cert.CRLException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The latest revocation list of each series that a process knows. It is thread-safe. */
public final class Revocations {
  /** Together they fit in the queue of a link between servers. */
  private static final int MAX_LISTS = 64;

  /** Replaced under this. */
  private volatile List<RevocationList> lists = List.of();

  /** Returns the lists as they are now. */
  public List<RevocationList> lists() {
    return lists;
  }

  /** Returns the list that is held of the same authority and series as {@code list}. */
  public Optional<RevocationList> inSeriesOf(RevocationList list) {
    return lists.stream().filter(list::isInSeriesOf).findFirst();
  }

  /** Adds a list, and returns whether it is new. The signature of an older one is not checked. */
  synchronized boolean learn(RevocationList list, Authorities authorities) throws CRLException {
    Optional<RevocationList> held = inSeriesOf(list);
    if (held.isPresent() && !list.supersedes(held.get())) {
      return false;
    }
    authorities.verify(list);
    if (held.isEmpty() && lists.size() >= MAX_LISTS) {
      throw new CRLException(
          "a grid holds %s revocation lists, and this would be one more; use a CRL that is not partitioned"
              .formatted(MAX_LISTS));
    }
    List<RevocationList> next = new ArrayList<>(lists);
    held.ifPresent(next::remove);
    next.add(list);
    lists = List.copyOf(next);
    return true;
  }

  /** Returns a reason if a list revokes that ticket, or one from which it derives. */
  public Optional<String> whyRevoked(Credential credential) {
    for (RevocationList list : lists) {
      for (X509Certificate link : credential.chain()) {
        if (list.covers(link)) {
          String id = Certificates.id(link);
          return Optional.of(
              "ticket %s has been revoked%s; get a new one from whoever runs the grid"
                  .formatted(
                      credential.id(),
                      id.equals(credential.id()) ? "" : " with " + id + ", from which it derives"));
        }
      }
    }
    return Optional.empty();
  }
}
