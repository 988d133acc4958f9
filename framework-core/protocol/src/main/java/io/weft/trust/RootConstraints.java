package io.weft.trust;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.security.cert.CertificateException;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import javax.security.auth.x500.X500Principal;

/**
 * Applies the limits that a root's own certificate sets on names and on the length of a chain.
 * OpenSSL does so, whereas the JDK's validator takes only the name and the key of a root.
 */
final class RootConstraints {
  private static final String NAME_CONSTRAINTS = "2.5.29.30";
  private static final Pattern HOST_NAME = Pattern.compile("[a-z\\d*-]++(?:\\.[a-z\\d-]++)++");

  // Types of GeneralName in RFC 5280.
  private static final int EMAIL = 1;
  private static final int DNS = 2;
  private static final int DIRECTORY = 4;

  private RootConstraints() {}

  /** Checks a valid chain, which starts with the holder's certificate. */
  static void check(X509Certificate root, List<X509Certificate> chain) throws CertificateException {
    List<X509Certificate> authorities =
        chain.stream()
            .skip(1)
            .filter(link -> !link.getSubjectX500Principal().equals(link.getIssuerX500Principal()))
            .filter(link -> !link.equals(root))
            .toList();
    int limit = root.getBasicConstraints();
    if (limit >= 0 && authorities.size() > limit) {
      throw new CertificateException(
          "the path length of %s allows %s authorities below it, not %s"
              .formatted(
                  SubjectMap.show(root.getSubjectX500Principal()), limit, authorities.size()));
    }
    if (root.getExtensionValue(NAME_CONSTRAINTS) != null) {
      checkNames(root, chain.getFirst(), true);
      for (X509Certificate authority : authorities) {
        checkNames(root, authority, false);
      }
    }
  }

  private static void checkNames(X509Certificate root, X509Certificate link, boolean holder)
      throws CertificateException {
    String refusal =
        "the name constraints of %s do not allow the names of %s"
            .formatted(
                SubjectMap.show(root.getSubjectX500Principal()),
                SubjectMap.show(link.getSubjectX500Principal()));
    X509CertSelector selector = new X509CertSelector();
    try {
      selector.setPathToNames(names(link, holder));
    } catch (IOException e) {
      throw new CertificateException(refusal + ", of which one is malformed", e);
    }
    if (!selector.match(root)) {
      throw new CertificateException(refusal);
    }
  }

  /** A holder's common name counts as a host's if it looks like one, and there is no other. */
  private static List<List<?>> names(X509Certificate link, boolean holder)
      throws CertificateException {
    X500Principal subject = link.getSubjectX500Principal();
    List<List<?>> names = new ArrayList<>();
    names.add(List.of(DIRECTORY, subject.getEncoded()));
    SubjectMap.values(subject, "emailaddress").forEach(email -> names.add(List.of(EMAIL, email)));
    List<String> hosts = new ArrayList<>();
    Collection<List<?>> others = requireNonNullElse(link.getSubjectAlternativeNames(), List.of());
    for (List<?> name : others) {
      if (name.getFirst().equals(DNS)) {
        hosts.add((String) name.get(1));
      } else if (name.get(1) instanceof String) {
        names.add(name);
      }
    }
    if (holder && hosts.isEmpty()) {
      SubjectMap.values(subject, "cn").filter(HOST_NAME.asMatchPredicate()).forEach(hosts::add);
    }
    // The selector takes no wildcard.
    hosts.forEach(host -> names.add(List.of(DNS, host.replace('*', 'x'))));
    return names;
  }
}
