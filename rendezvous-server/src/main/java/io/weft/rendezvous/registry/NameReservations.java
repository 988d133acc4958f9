package io.weft.rendezvous.registry;

import io.weft.NodeName;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.spi.Deadline;
import io.weft.trust.Ticket;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reserves a name for its owner while the node is likely to return: after its connection has
 * broken, its server has become unreachable, or this server has restarted. It also saves the grid's
 * virtual addresses for a restart.
 */
public final class NameReservations {
  public static final Duration SAVE_INTERVAL = Duration.ofSeconds(1);

  private final Directory directory;
  private final Duration time;
  private final Optional<StateFile<NodeName, String>> names;
  private final Optional<StateFile<Inet4Address, NodeName>> addresses;
  private final Instant started = Instant.now().minusMillis(1);

  /** The owners of the names that this server had before its restart. */
  private final Map<NodeName, String> restored;

  /** The directory's versions when the addresses were last saved. Guarded by this. */
  private Map<Long, Long> savedVersions = Map.of();

  /** Makes reservations that last for {@code time}, and outlast a restart if there is a file. */
  public NameReservations(Directory directory, Duration time, Optional<Path> file) {
    this.directory = directory;
    this.time = time;
    names = file.map(path -> new StateFile<>(path, "names", NodeName::toString));
    restored = names.map(saved -> saved.read(NodeName::parse, owner -> owner)).orElse(Map.of());
    addresses =
        file.map(path -> path.resolveSibling(path.getFileName() + ".addresses"))
            .map(path -> new StateFile<>(path, "virtual addresses", Inet4Address::getHostAddress));
    addresses.ifPresent(
        saved ->
            directory.restoreAddresses(
                saved.read(Inet4Address::ofLiteral, NodeName::parse), Deadline.after(time)));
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
          "the name %s is reserved for a node of another owner, which has lost its connection and has up to %s s to come back; wait, or choose another name"
              .formatted(name, time.toSeconds()));
    }
  }

  private Optional<String> restoredOwner(NodeName name) {
    return Optional.ofNullable(restored.get(name))
        .filter(_ -> Instant.now().isBefore(started.plus(time)))
        .filter(owner -> !directory.registeredAfter(name, owner, started));
  }

  public synchronized void save() {
    names.ifPresent(file -> file.save(owners()));
    addresses.ifPresent(this::saveAddresses);
  }

  private Map<NodeName, String> owners() {
    Map<NodeName, String> owners = new HashMap<>(directory.owners());
    for (NodeName name : restored.keySet()) {
      restoredOwner(name).ifPresent(owner -> owners.putIfAbsent(name, owner));
    }
    return owners;
  }

  /** Looks at the addresses of the whole grid only if a table has changed. */
  private void saveAddresses(StateFile<Inet4Address, NodeName> file) {
    Map<Long, Long> versions = directory.versions();
    if (!versions.equals(savedVersions) && file.save(directory.addressHolders())) {
      savedVersions = versions;
    }
  }
}
