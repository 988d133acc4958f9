package io.weft.authority;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.trust.Authorities;
import io.weft.trust.Grant;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The certificate authority of one grid, which issues its tickets. Many threads and processes may
 * use one folder at once.
 */
public final class Authority {
  private static final Duration ROOT_LIFETIME = Duration.ofDays(20 * 365);

  private final Issuer root;
  private final List<InetSocketAddress> addresses;
  private final @Nullable GridFolder folder;

  /** Null until asked for in an opened grid, whose file may have been moved. Guarded by this. */
  private @Nullable Ticket rendezvousTicket;

  private Authority(
      Issuer root,
      List<InetSocketAddress> addresses,
      @Nullable Ticket rendezvousTicket,
      @Nullable GridFolder folder) {
    this.root = root;
    this.addresses = addresses;
    this.rendezvousTicket = rendezvousTicket;
    this.folder = folder;
  }

  /**
   * Makes a grid that lives in memory alone.
   *
   * @param rendezvous where nodes will dial
   * @throws IllegalArgumentException unless there are 1 to 16 addresses, each with a port
   */
  public static Authority create(List<InetSocketAddress> rendezvous) {
    return create(rendezvous, KeyType.P256);
  }

  /** The same, with that type of key in the root and in the tickets that it issues. */
  public static Authority create(List<InetSocketAddress> rendezvous, KeyType keys) {
    Instant now = Instant.now();
    Instant end = now.plus(ROOT_LIFETIME);
    Issuer root = Issuer.root(keys, now, end);
    Ticket ticket = issue(root, new Grant(Role.RENDEZVOUS, "*", "*"), end, rendezvous);
    return new Authority(root, ticket.rendezvous(), ticket, null);
  }

  /**
   * Makes a grid in a new or empty folder, with its {@code rendezvous.ticket}.
   *
   * @throws ConfigException for bad addresses, or a folder that holds anything
   */
  public static Authority init(Path folder, List<InetSocketAddress> rendezvous) throws IOException {
    Authority made;
    try {
      made = create(rendezvous);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.reason(e), e);
    }
    GridFolder files = new GridFolder(folder);
    files.create(made.root, made.rendezvousTicket());
    return new Authority(made.root, made.addresses, made.rendezvousTicket(), files);
  }

  /**
   * Opens a folder that {@link #init} made.
   *
   * @throws ConfigException if it is missing, damaged or of a later format
   */
  public static Authority open(Path folder) throws IOException {
    GridFolder files = new GridFolder(folder);
    List<InetSocketAddress> addresses = files.readAddresses();
    Issuer root = files.readRoot();
    return new Authority(root, addresses, null, files);
  }

  /**
   * Returns the ticket of the grid's rendezvous, which lasts as long as the root.
   *
   * @throws UncheckedIOException if the grid was opened and its {@code rendezvous.ticket} is gone
   */
  public synchronized Ticket rendezvousTicket() {
    if (rendezvousTicket == null) {
      try {
        rendezvousTicket = Objects.requireNonNull(folder).readRendezvousTicket();
      } catch (ConfigException e) {
        throw new UncheckedIOException(Text.reason(e), e);
      }
    }
    return rendezvousTicket;
  }

  /**
   * Records in the grid's folder that the rendezvous has moved, and returns an authority whose
   * tickets have the new addresses. Only one process at a time may call it.
   */
  public Authority moveTo(List<InetSocketAddress> rendezvous) throws ConfigException {
    Ticket moved = rendezvousTicket().withRendezvous(rendezvous);
    Objects.requireNonNull(folder, "this grid has no folder").writeAddresses(moved);
    return new Authority(root, moved.rendezvous(), moved, folder);
  }

  /** Issues a ticket for nodes that is its own owner. */
  public Ticket invite(
      String site, String names, Duration lifetime, List<InetSocketAddress> rendezvous)
      throws IOException {
    return invite(site, names, null, lifetime, rendezvous);
  }

  /**
   * Issues a ticket for nodes, and records it if there is a folder.
   *
   * @param names a glob on the {@code NAME} of {@code NAME.SITE}
   * @param owner the person whose ticket it is, or null for the ticket's ID
   * @param lifetime rounded up to a second, and cut short where the root ends
   * @param rendezvous where its holders will dial; if empty, the grid's own addresses
   * @throws ConfigException for a bad argument
   */
  public Ticket invite(
      String site,
      String names,
      @Nullable String owner,
      Duration lifetime,
      List<InetSocketAddress> rendezvous)
      throws IOException {
    return invite(Role.NODE, site, names, owner, lifetime, rendezvous);
  }

  /**
   * Issues a ticket for a further rendezvous, and records it if there is a folder.
   *
   * @param site the site whose nodes it may register, or {@code *} for all
   * @throws ConfigException for a bad argument
   */
  public Ticket inviteServer(String site, Duration lifetime) throws IOException {
    return invite(Role.RENDEZVOUS, site, "*", null, lifetime, List.of());
  }

  /** Returns an unrecorded ticket, valid for an hour, that can publish a list at any server. */
  public Ticket publisherTicket() throws ConfigException {
    return issue(root, new Grant(Role.RENDEZVOUS, "*", "*"), endOf(Duration.ofHours(1)), addresses);
  }

  /** Returns the records and the revocation list of a grid that has a folder. */
  public Revoker revoker() {
    return new Revoker(root, Objects.requireNonNull(folder, "this grid has no folder"));
  }

  private Ticket invite(
      Role role,
      String site,
      String names,
      @Nullable String owner,
      Duration lifetime,
      List<InetSocketAddress> rendezvous)
      throws IOException {
    Instant end = endOf(lifetime);
    Ticket ticket;
    try {
      Grant grant = new Grant(role, site, names, owner);
      ticket = issue(root, grant, end, rendezvous.isEmpty() ? addresses : rendezvous);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.printable(Text.reason(e)), e);
    }
    if (folder != null) {
      folder.record(ticket.credential());
    }
    return ticket;
  }

  private Instant endOf(Duration lifetime) throws ConfigException {
    Instant now = Instant.now();
    Instant rootEnd = root.certificate.getNotAfter().toInstant();
    if (!now.isBefore(rootEnd)) {
      throw new ConfigException(
          "the grid expired at %s, and the local time is %s; make a new one with `weft init`"
              .formatted(rootEnd, now.truncatedTo(ChronoUnit.SECONDS)));
    }
    return Issuer.endOf(lifetime, rootEnd);
  }

  private static Ticket issue(
      Issuer root, Grant grant, Instant end, List<InetSocketAddress> rendezvous) {
    return root.ticket(grant, end, List.of(), Authorities.of(root.certificate), rendezvous);
  }
}
