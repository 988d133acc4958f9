package io.weft.rendezvous.federation;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.ServerMessage.Resend;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.spi.Deadline;
import io.weft.trust.Credential;
import java.net.Inet4Address;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The replicated map from node names to servers. Each server writes its own {@link ServerTable} and
 * floods it to the others, as in link-state routing. All data comes from live servers, so none is
 * stored on disk.
 *
 * <p>No call blocks. The only locks taken under this one are those of a peer link's queue, of an
 * {@link Observer} and of the {@link Signer}.
 *
 * <p>A registration at another server is valid only if the node signed it, and that server's ticket
 * serves the node's site. Other registrations are stored and forwarded, but never returned.
 */
public final class Directory {
  /** How many ended registrations a table keeps before their slots are reused. */
  static final int MAX_ENDED = 4096;

  private static final Comparator<Registration> BY_TIME =
      Comparator.comparing(one -> one.entry().since());

  /** Signs this server's own table. */
  interface Signer {
    long server();

    /** Returns the identity under the present ticket. */
    ServerIdentity identity();

    Bytes sign(byte[] data);
  }

  public record Location(long server, Registration registration) {
    Location orBetter(Location other) {
      return other.registration.outranks(registration) ? other : this;
    }
  }

  /** A name that is registered here, and whose registration at another server takes precedence. */
  public record Conflict(Registration own, Location other) {}

  /** Is told of changes to the listed nodes, under the directory's lock. It must not block. */
  public interface Observer {
    /** Another node or none may have this name now. */
    void changed(NodeName name);

    /** Any name may have changed. */
    void allChanged();
  }

  public final long self;

  private final Signer signer;
  private final Predicate<Credential> isValid;
  private volatile Runnable onUpdate = () -> {};

  // Guarded by this.
  private final LinkStateDatabase tables;
  private final LinkedHashSet<Integer> endedSlots = new LinkedHashSet<>();
  private final Set<NodeName> duplicates = new HashSet<>();
  private final AddressBook addresses = new AddressBook(this::isActive, () -> arbiter().rulings());
  private final List<Observer> observers = new ArrayList<>();
  private int lastSlot = TableRow.RULINGS_SLOT;

  /** Creates a directory that hides the names of nodes and servers whose tickets are not valid. */
  public Directory(Signer signer, Predicate<Credential> isValid) {
    this.signer = signer;
    this.isValid = isValid;
    self = signer.server();
    tables =
        new LinkStateDatabase(
            self, signer.identity(), evicted -> evicted.values().forEach(this::unindex));
  }

  /** Sets the action that runs, under the lock, whenever {@link #nextUpdate} may have more. */
  public void onUpdate(Runnable action) {
    onUpdate = action;
  }

  public synchronized void observe(Observer observer) {
    observers.add(observer);
  }

  /** Gives a registration its virtual address, which is {@code held} if possible, and lists it. */
  public synchronized Registration admit(Registration claimant, Optional<Inet4Address> held) {
    Registration granted = claimant.at(addresses.grant(claimant.name(), held));
    joined(granted);
    return granted;
  }

  public synchronized void joined(Registration registration) {
    int slot = tables.own.slotOf(registration.name()).orElseGet(this::freeSlot);
    endedSlots.remove(slot);
    write(slot, registration);
    noteIfDuplicate(registration.name());
  }

  private int freeSlot() {
    boolean reusable =
        endedSlots.size() >= MAX_ENDED
            && !(tables.own.value(endedSlots.getFirst()).orElseThrow()
                    instanceof Registration oldest
                && oldest.isReserved());
    return reusable ? endedSlots.getFirst() : ++lastSlot;
  }

  /** Replaces the registration that a name has here with one that has ended. */
  public synchronized void left(Registration ended) {
    int slot = tables.own.slotOf(ended.name()).orElseThrow();
    endedSlots.add(slot);
    write(slot, ended);
  }

  /** Announces this server's current ticket, which is sent with its next row. */
  public synchronized void announceTicket() {
    tables.own.identity = signer.identity();
    setNeighbours(tables.own.neighbours());
  }

  public synchronized void setNeighbours(Set<Long> servers) {
    write(TableRow.NEIGHBOURS_SLOT, new RowValue.Neighbours(servers));
  }

  private void write(int slot, RowValue value) {
    put(tables.own, new TableRow(slot, tables.own.version() + 1, value, Bytes.EMPTY));
    onUpdate.run();
  }

  /** Stores a new row, and updates all that follows from it. */
  private void put(ServerTable table, TableRow row) {
    RowValue old = table.put(row);
    switch (row.value()) {
      case Registration registration -> {
        addresses.add(registration, isTrusted(table));
        unindex(old); // Only now, so that a claim which goes on keeps its age.
        if (old instanceof Registration replaced && !replaced.name().equals(registration.name())) {
          observers.forEach(observer -> observer.changed(replaced.name()));
        }
        observers.forEach(observer -> observer.changed(registration.name()));
      }
      case RowValue.Neighbours _ -> {
        if (tables.computeRoutes()) {
          observers.forEach(Observer::allChanged);
        }
      }
      case RowValue.Rulings _ -> {
        if (isTrusted(table)) {
          observers.forEach(Observer::allChanged);
        }
      }
    }
  }

  private void unindex(@Nullable RowValue removed) {
    if (removed instanceof Registration registration) {
      addresses.remove(registration);
    }
  }

  /** Returns whether that server may register every node that this one may. */
  private boolean isTrusted(ServerTable table) {
    Credential own = tables.own.identity.credential();
    return table.server == self || (own != null && serves(table, own.site()));
  }

  /** Returns the trusted server whose rulings count: one of the whole grid, if any is reachable. */
  private ServerTable arbiter() {
    return tables.all().stream()
        .filter(table -> tables.reaches(table) && isTrusted(table))
        .min(
            Comparator.comparing((ServerTable table) -> !serves(table, "*"))
                .thenComparingLong(table -> table.server))
        .orElse(tables.own);
  }

  private boolean isActive(NodeName name, Inet4Address address) {
    BiPredicate<ServerTable, Registration> active =
        (table, one) ->
            one.virtualAddress().equals(address)
                && (one.live() || one.isReserved())
                && isUsable(table, one);
    return !select(name, active).isEmpty();
  }

  /** Updates this server's rulings, and returns its nodes that have lost their virtual address. */
  public synchronized List<Registration> settleAddresses() {
    Map<Inet4Address, NodeName> own = arbiter().server == self ? addresses.decide() : Map.of();
    if (!own.equals(tables.own.rulings())) {
      write(TableRow.RULINGS_SLOT, new RowValue.Rulings(own));
    }
    List<Registration> losers = new ArrayList<>();
    for (Map.Entry<Inet4Address, NodeName> ruling : arbiter().rulings().entrySet()) {
      for (NodeName name : addresses.claimants(ruling.getKey())) {
        Registration one = tables.own.registration(name);
        if (one != null
            && one.live()
            && one.virtualAddress().equals(ruling.getKey())
            && !name.equals(ruling.getValue())) {
          losers.add(one);
        }
      }
    }
    return losers;
  }

  /** Returns the virtual addresses of the whole grid that are held or reserved. */
  public synchronized Map<Inet4Address, NodeName> addressHolders() {
    return addresses.holders();
  }

  /** Reserves the {@link #addressHolders} from before a restart. */
  public synchronized void restoreAddresses(Map<Inet4Address, NodeName> holders, Deadline until) {
    addresses.restore(holders, until);
  }

  /** Returns this server's version of each table. */
  public synchronized Map<Long, Long> versions() {
    return tables.all().stream()
        .collect(Collectors.toMap(table -> table.server, ServerTable::version));
  }

  synchronized long version(long server) {
    return tables.version(server);
  }

  public synchronized Optional<ServerIdentity> identity(long server) {
    return tables.find(server).map(table -> table.identity);
  }

  /** Returns whether that server has proved that it holds a valid ticket which serves that site. */
  public synchronized boolean serves(long server, String site) {
    return tables.find(server).filter(table -> serves(table, site)).isPresent();
  }

  private boolean serves(ServerTable table, String site) {
    Credential server = table.identity.credential();
    return server != null && server.serves(site) && isValid.test(server);
  }

  private boolean isVerified(ServerTable table, Registration registration) {
    return table.server == self
        || (registration.credential() != null
            && serves(table, registration.name().site())
            && serves(table, registration.proof().serverSite()));
  }

  private boolean isUsable(ServerTable table, Registration registration) {
    return isVerified(table, registration)
        && isValid.test(Objects.requireNonNull(registration.credential()));
  }

  /** Returns rows that a neighbour lacks, if any, and advances its versions in {@code known}. */
  public synchronized Optional<TableUpdate> nextUpdate(Map<Long, Long> known) {
    for (ServerTable table : tables.all()) {
      long after = known.getOrDefault(table.server, 0L);
      // An unreachable server's table is not forwarded, or it might circulate for ever.
      if (table.version() > after && tables.reaches(table)) {
        List<TableRow> rows = table.after(after).stream().map(row -> signed(table, row)).toList();
        known.put(table.server, rows.getLast().version());
        return Optional.of(new TableUpdate(table.server, table.identity, after, rows));
      }
    }
    // If an evicted server returns, the neighbour gets its table from the start.
    if (known.size() > tables.all().size()) {
      known.keySet().removeIf(server -> tables.version(server) == 0);
    }
    return Optional.empty();
  }

  /** Rows are signed when first sent, so a server with no peer signs nothing. */
  private TableRow signed(ServerTable table, TableRow row) {
    if (table.server != self || !row.signature().equals(Bytes.EMPTY)) {
      return row;
    }
    Bytes signature = signer.sign(ServerMessageCodec.statement(self, row));
    TableRow signed = new TableRow(row.slot(), row.version(), row.value(), signature);
    table.put(signed);
    return signed;
  }

  /** Applies a verified update, or returns a request for the rows that are missing before it. */
  public synchronized Optional<Resend> apply(TableUpdate update, Map<Long, Long> known)
      throws RefusedException {
    if (update.server() == self) {
      return Optional.empty();
    }
    ServerTable table = tables.open(update.server(), update.identity());
    if (update.after() > table.version()) {
      return Optional.of(new Resend(table.server, table.version()));
    }
    for (TableRow row : update.rows()) {
      known.merge(table.server, row.version(), Math::max);
      if (row.version() > table.version()) {
        put(table, row);
        if (row.value() instanceof Registration registration) {
          noteIfDuplicate(registration.name());
          if (isVerified(table, registration)) {
            retractDeparture(registration);
          }
        }
      }
    }
    onUpdate.run();
    return Optional.empty();
  }

  /**
   * Retracts the departure of a process that has registered again elsewhere, since some servers may
   * not see the new registration.
   */
  private void retractDeparture(Registration later) {
    Registration own = tables.own.registration(later.name());
    if (own != null && own.state() == RowValue.State.DEPARTED && later.supersedes(own)) {
      left(own.ended(false, own.reservedUntil()));
    }
  }

  public synchronized void resend(Resend request, Map<Long, Long> known) {
    known.computeIfPresent(request.server(), (_, _) -> request.version());
    onUpdate.run();
  }

  /** Returns the next hop on a shortest route to a server. */
  public synchronized Optional<Long> nextHop(long server) {
    return Optional.ofNullable(tables.nextHop(server));
  }

  /** Returns the number of rows in all tables, which is about the number of names in the grid. */
  public synchronized int size() {
    return tables.rows();
  }

  /** Returns the live registration of a name that takes precedence among the reachable servers. */
  public synchronized Optional<Location> find(NodeName name) {
    return registrations(name).stream().reduce(Location::orBetter);
  }

  /** Returns all live registrations of a name at servers that can be reached. */
  public synchronized List<Location> registrations(NodeName name) {
    return select(
        name, (table, one) -> one.live() && tables.reaches(table) && isUsable(table, one));
  }

  /**
   * Returns the owners for whom a name is reserved: the node's connection broke, or the route to
   * its server was lost less than {@code time} ago, and the owner has not registered the name
   * since.
   */
  public synchronized List<String> reservedFor(NodeName name, Duration time) {
    BiPredicate<ServerTable, Registration> reserved =
        (table, one) ->
            (one.live() ? tables.lostWithin(table, time) : one.isReserved())
                && isUsable(table, one)
                && !registeredAfter(name, one.owner(), one.entry().since());
    return select(name, reserved).stream().map(found -> found.registration.owner()).toList();
  }

  public synchronized boolean registeredAfter(NodeName name, String owner, Instant time) {
    return allVerified(name).stream()
        .anyMatch(later -> later.owner().equals(owner) && later.entry().since().isAfter(time));
  }

  /** Returns the owner of each name that is held or reserved at this server. */
  public synchronized Map<NodeName, String> owners() {
    return tables
        .own
        .registrations()
        .filter(registration -> registration.live() || registration.isReserved())
        .collect(Collectors.toMap(Registration::name, Registration::owner));
  }

  /** Returns the issued ticket of the node that has the name, or that last had it. */
  public synchronized Optional<String> ticketOf(NodeName name) {
    return allVerified(name).stream()
        .max(Comparator.comparing(Registration::live).thenComparing(BY_TIME))
        .map(Registration::ticket);
  }

  /** Returns the last incarnation of that name that disconnected and has not come back. */
  public synchronized OptionalLong departure(NodeName name) {
    List<Registration> all = allVerified(name);
    return all.stream()
        .filter(one -> one.state() == RowValue.State.DEPARTED)
        .filter(one -> all.stream().noneMatch(later -> later.supersedes(one)))
        .max(BY_TIME)
        .map(one -> OptionalLong.of(one.entry().incarnation()))
        .orElse(OptionalLong.empty());
  }

  /** Returns the node of that name, as {@link #list} has it. */
  public synchronized Optional<Entry> entry(NodeName name) {
    return find(name)
        .map(found -> found.registration.entry())
        .filter(entry -> addresses.holder(entry.virtualAddress()).equals(Optional.of(name)));
  }

  /** Returns the node with that virtual address, as {@link #list} has it. */
  public synchronized Optional<Entry> entry(Inet4Address address) {
    return addresses
        .holder(address)
        .flatMap(this::entry)
        .filter(entry -> entry.virtualAddress().equals(address));
  }

  /**
   * Returns the nodes of the whole grid that match, sorted by name. A node that claims another's
   * virtual address is left out.
   */
  public List<Entry> list(Glob pattern) {
    return list(pattern, () -> {});
  }

  /** Does the same, and runs an action under the lock, between the same two changes. */
  public List<Entry> list(Glob pattern, Runnable action) {
    return nodes(pattern, action).stream().map(found -> found.registration.entry()).toList();
  }

  /** Returns the matching nodes with their servers, sorted by name. */
  public List<Location> nodes(Glob pattern) {
    return nodes(pattern, () -> {});
  }

  private List<Location> nodes(Glob pattern, Runnable action) {
    List<Location> live = new ArrayList<>();
    Map<Inet4Address, Optional<NodeName>> holders = new HashMap<>();
    synchronized (this) {
      action.run();
      for (ServerTable table : tables.all()) {
        if (tables.reaches(table)) {
          table
              .registrations()
              .filter(registration -> registration.live() && isUsable(table, registration))
              .forEach(one -> live.add(new Location(table.server, one)));
        }
      }
      live.forEach(
          one -> holders.computeIfAbsent(one.registration.virtualAddress(), addresses::holder));
    }
    TreeMap<String, Location> sorted = new TreeMap<>();
    for (Location found : live) {
      String name = found.registration.name().toString();
      if (pattern.matches(name)) {
        sorted.merge(name, found, Location::orBetter);
      }
    }
    return sorted.values().stream()
        .filter(
            one ->
                Optional.of(one.registration.name())
                    .equals(holders.get(one.registration.virtualAddress())))
        .toList();
  }

  /** Returns the servers that can be reached, each with the neighbours that it names. */
  public synchronized Map<Long, Set<Long>> servers() {
    return tables.all().stream()
        .filter(tables::reaches)
        .collect(Collectors.toMap(table -> table.server, ServerTable::neighbours));
  }

  /** Returns the unresolved name conflicts, and evicts the tables of servers that are long gone. */
  public synchronized List<Conflict> conflicts() {
    tables.evictExpired();
    duplicates.removeIf(name -> !isDuplicate(name));
    List<Conflict> conflicts = new ArrayList<>();
    for (NodeName name : duplicates) {
      Registration own = Objects.requireNonNull(tables.own.registration(name));
      registrations(name).stream()
          .filter(other -> other.registration.outranks(own))
          .findFirst()
          .ifPresent(other -> conflicts.add(new Conflict(own, other)));
    }
    return conflicts;
  }

  private void noteIfDuplicate(NodeName name) {
    if (isDuplicate(name)) {
      duplicates.add(name);
    }
  }

  private boolean isDuplicate(NodeName name) {
    Registration own = tables.own.registration(name);
    return own != null
        && own.live()
        && allVerified(name).stream().filter(Registration::live).count() > 1;
  }

  private List<Registration> allVerified(NodeName name) {
    return select(name, this::isVerified).stream().map(Location::registration).toList();
  }

  private List<Location> select(NodeName name, BiPredicate<ServerTable, Registration> wanted) {
    List<Location> found = new ArrayList<>(1);
    for (ServerTable table : tables.all()) {
      Registration one = table.registration(name);
      if (one != null && wanted.test(table, one)) {
        found.add(new Location(table.server, one));
      }
    }
    return found;
  }
}
