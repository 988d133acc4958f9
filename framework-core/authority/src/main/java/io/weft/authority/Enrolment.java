package io.weft.authority;

import io.weft.ConfigException;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import io.weft.trust.Authorities;
import io.weft.trust.Grant;
import io.weft.trust.Signatures;
import io.weft.trust.SubjectMap;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes a ticket from a certificate of a site's own PKI. That certificate's key signs a new key,
 * and is never copied into a ticket.
 *
 * @param authorities the file with the authorities that the grid trusts
 * @param subjects the file with the {@link SubjectMap}
 * @param certificate the file with the holder's certificate, and any intermediate ones
 * @param key the file with its secret key, which may be the same
 */
public record Enrolment(Path authorities, Path subjects, Path certificate, Path key) {
  /** Gives the password of a file that turns out to need one. */
  public interface Password {
    /** Returns it, or throws and says how to give one. */
    char[] of(Path file) throws IOException;
  }

  /**
   * Returns the ticket, which has passed the checks that its peers will make.
   *
   * @param names if empty, all that the map allows
   * @param lifetime cut short where a certificate ends
   * @throws ConfigException that names the file at fault
   */
  public Ticket enrol(
      Password password,
      Optional<String> names,
      Duration lifetime,
      List<InetSocketAddress> rendezvous)
      throws IOException {
    KeyFiles files = new KeyFiles(password);
    List<X509Certificate> trusted = files.certificates(authorities);
    List<X509Certificate> given = files.certificates(certificate);
    PrivateKey secret = files.key(key);
    SecretFiles.checkPrivate(key, "key");
    X509Certificate holder = holderOf(secret, given);
    try {
      Authorities grid = Authorities.of(trusted, readMap());
      List<X509Certificate> chain =
          chainOf(holder, Stream.concat(given.stream(), trusted.stream()).toList(), grid.roots());
      Grant grant = grid.grantOf(holder);
      Instant end = Issuer.endOf(lifetime, checkCurrent(chain));
      Ticket ticket =
          new Issuer(holder, secret)
              .ticket(
                  Derivation.narrow(grant, names.orElse(grant.names())),
                  end,
                  chain,
                  grid,
                  rendezvous);
      // As its holder will read it, which checks its length too.
      new Trust(Ticket.load(ticket.encode())).verify(ticket.credential().encoded());
      return ticket;
    } catch (CertificateException | IllegalArgumentException e) {
      throw new ConfigException(
          Text.printable("cannot enrol with " + certificate + ": " + Text.reason(e)), e);
    }
  }

  private SubjectMap readMap() throws ConfigException {
    try {
      return SubjectMap.parse(TextFiles.decode(KeyFiles.read(subjects)));
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.printable(subjects + ": " + Text.reason(e)), e);
    }
  }

  private X509Certificate holderOf(PrivateKey secret, List<X509Certificate> given)
      throws ConfigException {
    try {
      Signatures.algorithm(secret);
    } catch (NoSuchAlgorithmException e) {
      throw new ConfigException(Text.printable(key + ": " + Text.reason(e)), e);
    }
    for (X509Certificate candidate : given) {
      if (Signatures.arePair(secret, candidate.getPublicKey())) {
        return candidate;
      }
    }
    throw new ConfigException(
        Text.printable(
            "the %s key in %s does not belong to the certificate in %s, which is for the %s key of %s"
                .formatted(
                    secret.getAlgorithm(),
                    key,
                    certificate,
                    given.getFirst().getPublicKey().getAlgorithm(),
                    SubjectMap.show(given.getFirst().getSubjectX500Principal()))));
  }

  /** Returns the holder's certificate and those above it, without the root. */
  private List<X509Certificate> chainOf(
      X509Certificate holder, List<X509Certificate> known, List<X509Certificate> roots)
      throws CertificateException {
    List<X509Certificate> chain = new ArrayList<>(List.of(holder));
    while (roots.stream().noneMatch(root -> signed(root, chain.getLast()))) {
      chain.add(
          known.stream()
              .filter(next -> !chain.contains(next) && signed(next, chain.getLast()))
              .findFirst()
              .orElseThrow(
                  () ->
                      new CertificateException(
                          "it leads to %s, which is no authority in %s; add that, or what is missing in between"
                              .formatted(
                                  SubjectMap.show(chain.getLast().getIssuerX500Principal()),
                                  authorities))));
    }
    return chain;
  }

  private static boolean signed(X509Certificate signer, X509Certificate signed) {
    try {
      signed.verify(signer.getPublicKey());
      return signer.getSubjectX500Principal().equals(signed.getIssuerX500Principal());
    } catch (GeneralSecurityException another) {
      return false;
    }
  }

  /** Returns when the first of them ends. */
  private static Instant checkCurrent(List<X509Certificate> chain) throws CertificateException {
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Instant first = Instant.MAX;
    for (X509Certificate link : chain) {
      Instant start = link.getNotBefore().toInstant();
      Instant end = link.getNotAfter().toInstant();
      if (now.isBefore(start) || !now.isBefore(end)) {
        throw new CertificateException(
            "the certificate of %s is valid from %s to %s, and the local time is %s"
                .formatted(SubjectMap.show(link.getSubjectX500Principal()), start, end, now));
      }
      first = end.isBefore(first) ? end : first;
    }
    return first;
  }
}
