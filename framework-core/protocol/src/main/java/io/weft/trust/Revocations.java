package io.weft.trust;

import java.security.cert.CRLException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The latest list that a process has of each authority. It is safe for many threads. */
public final class Revocations {
  /** Replaced under this. */
  private volatile List<RevocationList> lists = List.of();

  /** Returns the lists as they are now. */
  public List<RevocationList> lists() {
    return lists;
  }

  /** Returns the list that is held from the authority of {@code list}. */
  public Optional<RevocationList> fromIssuerOf(RevocationList list) {
    return lists.stream().filter(held -> held.issuer().equals(list.issuer())).findFirst();
  }

  /** Takes a list, and tells whether it is news. An older one costs no check of a signature. */
  synchronized boolean learn(RevocationList list, Authorities authorities) throws CRLException {
    Optional<RevocationList> held = fromIssuerOf(list);
    if (held.isPresent() && !list.supersedes(held.get())) {
      return false;
    }
    authorities.verify(list);
    List<RevocationList> next = new ArrayList<>(lists);
    held.ifPresent(next::remove);
    next.add(list);
    lists = List.copyOf(next);
    return true;
  }

  /** Says so if a list names that ticket, or one that it derives from. */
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
