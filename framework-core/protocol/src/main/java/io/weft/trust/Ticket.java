package io.weft.trust;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that a process needs to join a grid: the addresses of the rendezvous, the grid's trust
 * anchors, a credential and its private key. Only {@link #encode} and {@link #key} reveal the key.
 * It is immutable.
 */
public final class Ticket {
  private static final int TYPE = 1;
  private static final int RENDEZVOUS = 1;
  private static final int ROOT = 2;
  private static final int KEY = 3;
  private static final int CHAIN = 4;
  private static final int SUBJECTS = 5;

  private static final int MAX_ADDRESSES = 16;
  private static final Duration EARLIEST_WARNING = Duration.ofDays(7);

  private final List<InetSocketAddress> rendezvous;
  private final Authorities authorities;
  private final Credential credential;
  private final PrivateKey key;

  private Ticket(
      List<String> addresses, Authorities authorities, List<X509Certificate> chain, PrivateKey key)
      throws CertificateException {
    if (addresses.isEmpty() || addresses.size() > MAX_ADDRESSES) {
      throw new IllegalArgumentException(
          "a ticket has 1 to " + MAX_ADDRESSES + " rendezvous addresses, not " + addresses.size());
    }
    List<InetSocketAddress> parsed = new ArrayList<>();
    for (String address : addresses) {
      parsed.add(HostPortParser.parse(address));
    }
    this.rendezvous = List.copyOf(parsed);
    this.authorities = authorities;
    this.credential = authorities.read(chain);
    this.key = key;
  }

  /**
   * Puts a ticket together, and proves that the key belongs to the chain's first certificate.
   *
   * @throws IllegalArgumentException for bad addresses
   */
  public static Ticket of(
      List<InetSocketAddress> rendezvous,
      Authorities authorities,
      List<X509Certificate> chain,
      PrivateKey key)
      throws GeneralSecurityException {
    Ticket ticket =
        new Ticket(rendezvous.stream().map(Text::hostPort).toList(), authorities, chain, key);
    if (!Signatures.arePair(key, chain.getFirst().getPublicKey())) {
      throw new InvalidKeyException("the secret key does not belong to the certificate");
    }
    return ticket;
  }

  /**
   * Reads a ticket, or the file that holds one. Quotes, spaces, line breaks and a byte order mark
   * are ignored.
   *
   * <p>To keep start-up short it checks no signature: the checksum shows that key and certificate
   * are still the pair that {@link #of} proved, and every peer verifies the chain.
   */
  public static Ticket load(String ticketOrPath) throws ConfigException {
    byte[] content = TicketText.load(ticketOrPath);
    try {
      Fields fields = Fields.parse(content);
      if (fields.type() != TYPE) {
        throw new ProtocolException("it has the unknown type " + fields.type() + "; upgrade Weft");
      }
      List<X509Certificate> chain = Certificates.decodeChain(fields.all(CHAIN));
      return new Ticket(
          fields.texts(RENDEZVOUS),
          decodeAuthorities(fields),
          chain,
          decodeKey(fields.bytes(KEY), chain.getFirst()));
    } catch (ProtocolException | GeneralSecurityException | IllegalArgumentException e) {
      throw new ConfigException("the ticket cannot be used: " + Text.printable(Text.reason(e)), e);
    }
  }

  private static Authorities decodeAuthorities(Fields fields)
      throws ProtocolException, CertificateException {
    if (!fields.has(SUBJECTS)) {
      return Authorities.of(Certificates.decode(fields.bytes(ROOT)));
    }
    List<X509Certificate> certificates = new ArrayList<>();
    for (byte[] der : fields.all(ROOT)) {
      certificates.add(Certificates.decode(der));
    }
    return Authorities.of(certificates, SubjectMap.parse(fields.text(SUBJECTS)));
  }

  private static PrivateKey decodeKey(byte[] pkcs8, X509Certificate own)
      throws InvalidKeyException {
    try {
      return KeyFactory.getInstance(own.getPublicKey().getAlgorithm())
          .generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
    } catch (GeneralSecurityException | RuntimeException mayQuoteTheKey) {
      throw new InvalidKeyException("its secret key is not of the kind that its certificate names");
    }
  }

  /** Returns the ticket as one line, secret included. */
  public String encode() {
    FieldWriter out = new FieldWriter(TYPE);
    rendezvous.forEach(address -> out.text(RENDEZVOUS, Text.hostPort(address)));
    // The key is in the middle, so that a stray first or last line of a ticket does not hold it.
    authorities.certificates().forEach(one -> out.bytes(ROOT, Certificates.encode(one)));
    authorities.subjects().ifPresent(map -> out.text(SUBJECTS, map.toString()));
    out.bytes(KEY, key.getEncoded()).all(CHAIN, credential.encoded());
    return TicketText.wrap(out.toBytes());
  }

  /** Returns the addresses of the rendezvous, unresolved. There is at least one. */
  public List<InetSocketAddress> rendezvous() {
    return rendezvous;
  }

  /**
   * Returns the same ticket with other addresses of the rendezvous, which are not signed.
   *
   * @throws IllegalArgumentException for bad addresses
   */
  public Ticket withRendezvous(List<InetSocketAddress> addresses) {
    try {
      return of(addresses, authorities, credential.chain(), key);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot copy " + credential, e);
    }
  }

  /** Returns the part that is shown to others. */
  public Credential credential() {
    return credential;
  }

  /** Checks that the ticket is for that role, and valid now. */
  public void checkUsable(Role role) throws ConfigException {
    if (credential.role() != role) {
      throw new ConfigException(
          role == Role.NODE
              ? "this is the ticket of a rendezvous; a node needs one from `weft invite`"
              : "this is the ticket of a node; a rendezvous needs rendezvous.ticket from the"
                  + " folder that `weft init` made, or one from `weft invite SITE --server`");
    }
    try {
      Certificates.checkCurrent(credential.chain(), Instant.now());
    } catch (CertificateException e) {
      throw new ConfigException(Text.reason(e), e);
    }
  }

  /** Returns whether less than a quarter of a validity period remains, and less than a week. */
  public static boolean endsSoon(Instant start, Instant end, Instant now) {
    Duration left = Duration.between(now, end);
    return left.compareTo(EARLIEST_WARNING) <= 0
        && left.multipliedBy(4).compareTo(Duration.between(start, end)) <= 0;
  }

  /** Returns a warning if the ticket {@link #endsSoon}. */
  public Optional<String> expiryWarning() {
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Instant end = credential.expires();
    if (!endsSoon(Certificates.start(credential.chain().getFirst()), end, now)) {
      return Optional.empty();
    }
    return Optional.of(
        "ticket %s %s at %s, and the local time is %s; get a new one with `weft %s`"
            .formatted(
                credential.id(),
                now.isAfter(end) ? "expired" : "expires",
                end,
                now,
                authorities.subjects().isPresent() ? "enrol" : "invite"));
  }

  /**
   * Returns the name under which to join.
   *
   * @param wanted {@code NAME} or {@code NAME.SITE}; if empty, the wildcards in the ticket's
   *     pattern are filled with the user, the host and random characters
   * @throws ConfigException if the ticket does not allow the name
   */
  public NodeName chooseName(Optional<String> wanted) throws ConfigException {
    if (credential.role() != Role.NODE) {
      checkUsable(Role.NODE);
    }
    NodeName name;
    try {
      name = NodeName.parse(wanted.orElseGet(this::defaultName), credential.site());
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.printable(Text.reason(e)), e);
    }
    if (!credential.allows(name)) {
      throw new ConfigException(
          "the ticket does not allow the name %s, only %s.%s; change the name or the ticket"
              .formatted(name, credential.names(), credential.site()));
    }
    return name;
  }

  private String defaultName() {
    Map<String, String> variables = System.getenv();
    String user = System.getProperty("user.name", "?");
    return DefaultName.of(
        credential.names(),
        credential.site(),
        // The JDK gives "?" for a user who is not in the password file.
        user.equals("?") ? variables.getOrDefault("USER", "") : user,
        LocalHostName.name(variables),
        new SecureRandom());
  }

  /** Signs {@code data} so that {@link Credential#signed} accepts it. */
  public byte[] sign(byte[] data) {
    try {
      return Signatures.sign(key, data);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot sign with " + credential, e);
    }
  }

  /** Returns the authorities that its holder trusts. */
  public Authorities authorities() {
    return authorities;
  }

  /** Returns the secret key, with which a further ticket is signed. */
  public PrivateKey key() {
    return key;
  }

  /** Describes the ticket, without its secret. */
  @Override
  public String toString() {
    return credential.toString();
  }
}
