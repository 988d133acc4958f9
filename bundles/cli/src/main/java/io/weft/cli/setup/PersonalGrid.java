package io.weft.cli.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.authority.Derivation;
import io.weft.authority.PrivateFiles;
import io.weft.internal.codec.Sha256;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The folder of a grid that {@code weft init --ssh} has made. Besides the authority it holds the
 * owner, the two tickets, and the digests of the ticket files that the set-up has written anywhere.
 */
final class PersonalGrid {
  private static final String SITE = "home";

  private static final String OWNER = "owner";
  private static final String WRITTEN = "written";
  private static final String OWN_TICKET = "own.ticket";
  private static final String HOST_TICKET = "host.ticket";

  private static final Duration LIFETIME = Duration.ofDays(365);
  private static final Duration RENEWED_WITHIN = Duration.ofDays(90);
  private static final int MAX_OWNER_CHARS = 64;

  /** Stands in until the rendezvous has a port. */
  private static final InetSocketAddress NOT_STARTED =
      InetSocketAddress.createUnresolved("not-started.invalid", 1);

  /**
   * The tickets of the owner.
   *
   * @param host derived from {@code own}, so that its nodes cannot run commands on those of that
   *     one
   */
  record Tickets(Ticket own, Ticket host) {}

  private final Path folder;

  /** Checks the folder, and changes nothing. */
  PersonalGrid(Path folder) throws IOException {
    this.folder = folder;
    if (Files.exists(folder) && !exists() && !isEmptyFolder(folder)) {
      throw new ConfigException(
          folder + " is not empty, and \"weft init --ssh\" did not make it: name a new folder");
    }
  }

  private static boolean isEmptyFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.findAny().isEmpty();
    }
  }

  private boolean exists() {
    return Files.exists(folder.resolve(OWNER));
  }

  /** Opens the grid, or makes it in one step, so that an interrupted run leaves none or all. */
  Authority openOrCreate(String userName) throws IOException {
    if (!exists()) {
      Path target = Files.exists(folder) ? folder.toRealPath() : folder;
      Path draft = target.resolveSibling("." + target.getFileName() + ".weft-draft");
      delete(draft);
      Authority.init(draft, List.of(NOT_STARTED));
      PrivateFiles.replace(draft.resolve(".gitignore"), "*\n");
      PrivateFiles.replace(draft.resolve(OWNER), ownerFor(userName) + "\n");
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    }
    return Authority.open(folder);
  }

  private static void delete(Path draft) throws IOException {
    if (Files.exists(draft)) {
      try (Stream<Path> files = Files.walk(draft)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }

  static String ownerFor(String userName) {
    String name =
        userName
            .toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9._@-]", "-")
            .replaceAll("^[._@-]+", "");
    return name.isEmpty() ? "me" : name.substring(0, Math.min(name.length(), MAX_OWNER_CHARS));
  }

  /** Returns the tickets of earlier runs, or new ones if those are revoked or will end soon. */
  Tickets tickets(Authority authority) throws IOException {
    Optional<Ticket> keptOwn = load(OWN_TICKET, authority);
    Ticket own = keptOwn.isPresent() ? keptOwn.get() : save(OWN_TICKET, invite(authority));
    Optional<Ticket> keptHost =
        load(HOST_TICKET, authority)
            .filter(ticket -> ticket.credential().originId().equals(own.credential().id()));
    return new Tickets(
        own,
        keptHost.isPresent()
            ? keptHost.get()
            : save(HOST_TICKET, Derivation.derive(own, "*", LIFETIME)));
  }

  private Ticket invite(Authority authority) throws IOException {
    String owner = Files.readString(folder.resolve(OWNER)).strip();
    return authority.invite(SITE, "*", owner, LIFETIME, List.of());
  }

  private Optional<Ticket> load(String name, Authority authority) throws IOException {
    Path file = folder.resolve(name);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    Ticket ticket = Ticket.load(file.toString());
    boolean revoked =
        authority.revoker().issued().stream()
            .anyMatch(
                issued ->
                    issued.revoked().isPresent()
                        && issued.id().equals(ticket.credential().originId()));
    boolean lasts = ticket.credential().expires().isAfter(Instant.now().plus(RENEWED_WITHIN));
    return lasts && !revoked ? Optional.of(ticket) : Optional.empty();
  }

  private Ticket save(String name, Ticket ticket) throws IOException {
    PrivateFiles.replace(folder.resolve(name), ticket.encode() + "\n");
    return ticket;
  }

  /** Returns the text of a ticket file, and notes beforehand that the set-up has written it. */
  String fileText(Ticket ticket) throws IOException {
    String text = ticket.encode() + "\n";
    String digest = digest(text.getBytes(UTF_8));
    if (!wrote(digest)) {
      PrivateFiles.replace(folder.resolve(WRITTEN), written() + digest + "\n");
    }
    return text;
  }

  boolean wrote(String digest) throws IOException {
    return written().lines().anyMatch(digest::equals);
  }

  private String written() throws IOException {
    Path file = folder.resolve(WRITTEN);
    return Files.exists(file) ? Files.readString(file) : "";
  }

  static String digest(byte[] file) {
    return HexFormat.of().formatHex(Sha256.create().digest(file));
  }
}
