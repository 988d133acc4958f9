package io.weft.rendezvous.registry;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.NodeName;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.TableRow;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reserves a name for its owner while the node is likely to return: after its connection has
 * broken, its server has become unreachable, or this server has restarted.
 */
public final class NameReservations {
  public static final Duration SAVE_INTERVAL = Duration.ofSeconds(1);

  private final Directory directory;
  private final Duration time;
  private final Optional<Path> file;
  private final Instant started = Instant.now().minusMillis(1);

  /** The owners of the names that this server had before its restart. */
  private final Map<NodeName, String> restored;

  // Guarded by this.
  private Map<NodeName, String> saved;
  private boolean warned;

  /** Makes reservations that last for {@code time}, and outlast a restart if there is a file. */
  public NameReservations(Directory directory, Duration time, Optional<Path> file) {
    this.directory = directory;
    this.time = time;
    this.file = file;
    restored = file.map(NameReservations::read).orElse(Map.of());
    saved = restored;
  }

  /** Returns the file of the server at that address. No node can return to a random port. */
  public static Optional<Path> fileIn(Path folder, Ticket ticket, InetSocketAddress listen) {
    String where = listen.isUnresolved() ? Text.hostPort(listen) : LocalHostName.describe(listen);
    String name = ticket.authorities().keyIds().getFirst() + "-" + where + ".names";
    return listen.getPort() == 0
        ? Optional.empty()
        : Optional.of(folder.resolve(name.replaceAll("[^A-Za-z0-9.-]", "_")));
  }

  /** Returns when a reservation that starts now ends. */
  Instant end() {
    return Instant.now().plus(time).truncatedTo(ChronoUnit.MILLIS);
  }

  /** Refuses a node if the name is reserved for others. */
  void check(Registration claimant) throws RefusedException {
    NodeName name = claimant.name();
    List<String> owners = new ArrayList<>(directory.reservedFor(name, time));
    restoredOwner(name).ifPresent(owners::add);
    if (!owners.isEmpty() && !owners.contains(claimant.owner())) {
      throw new RefusedException(
          "the name %s is reserved for a node of another owner, which has lost its connection and has up to %d s to come back; wait, or choose another name"
              .formatted(name, time.toSeconds()));
    }
  }

  private Optional<String> restoredOwner(NodeName name) {
    return Optional.ofNullable(restored.get(name))
        .filter(_ -> Instant.now().isBefore(started.plus(time)))
        .filter(owner -> !directory.registeredAfter(name, owner, started));
  }

  public synchronized void save() {
    if (file.isEmpty()) {
      return;
    }
    Map<NodeName, String> owners = new HashMap<>(directory.owners());
    for (NodeName name : restored.keySet()) {
      restoredOwner(name).ifPresent(owner -> owners.putIfAbsent(name, owner));
    }
    try {
      if (!owners.equals(saved)) {
        write(file.get(), owners);
        saved = owners;
      }
    } catch (IOException e) {
      if (!warned && !Thread.currentThread().isInterrupted()) {
        warned = true;
        LOG.warn(
            "after a restart, names will not be reserved for their owners: cannot write %s: %s"
                .formatted(file.get(), Text.reason(e)));
      }
    }
  }

  private static void write(Path file, Map<NodeName, String> owners) throws IOException {
    if (owners.isEmpty()) {
      Files.deleteIfExists(file);
      return;
    }
    Path folder = Files.createDirectories(file.toAbsolutePath().getParent());
    Path draft = Files.createTempFile(folder, "names", ".new");
    try {
      Files.write(
          draft,
          owners.entrySet().stream().map(one -> one.getKey() + " " + one.getValue()).toList());
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static Map<NodeName, String> read(Path file) {
    Map<NodeName, String> owners = new HashMap<>();
    if (Files.exists(file)) {
      try (Stream<String> lines = Files.lines(file)) {
        lines
            .limit(TableRow.MAX_ROWS)
            .map(line -> line.split(" ", 2))
            .forEach(words -> owners.put(NodeName.parse(words[0]), words[words.length - 1]));
      } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
        LOG.warn("not all names of %s are reserved: %s".formatted(file, Text.reason(e)));
      }
    }
    return owners;
  }
}
