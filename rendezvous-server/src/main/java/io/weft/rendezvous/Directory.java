package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.Fact.Holder;
import io.weft.rendezvous.PeerMessage.News;
import io.weft.rendezvous.PeerMessage.Rewind;
import io.weft.trust.Credential;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The replicated map from node names to servers. Each server writes its own {@link Ledger} and
 * floods it to the others, as in link-state routing. All data comes from live servers, so none is
 * stored on disk.
 *
 * <p>No call blocks. The only locks taken under this one are those of a peer link's queue and of
 * the {@link Signer}.
 *
 * <p>A registration at another server is valid only if the node signed it, and that server's ticket
 * serves the node's site. Other registrations are stored and forwarded, but never returned.
 */
final class Directory {
  /** How many ended registrations a table keeps before their slots are reused. */
  static final int REMEMBERED = 4096;

  /** Signs this server's own table. */
  interface Signer {
    long server();

    /** Returns the identity under the present ticket. */
    ServerIdentity identity();

    Bytes sign(byte[] data);
  }

  record Found(long server, Holder holder) {
    Found orBetter(Found other) {
      return other.holder.outranks(holder) ? other : this;
    }
  }

  /** A name that is registered here, and whose registration at another server takes precedence. */
  record Dispute(Holder own, Found rival) {}

  final long self;

  private final Signer signer;
  private final Predicate<Credential> inForce;
  private volatile Runnable onNews = () -> {};

  // Guarded by this.
  private final Ledgers ledgers;
  private final LinkedHashSet<Integer> endedSlots = new LinkedHashSet<>();
  private final Set<NodeName> heldTwice = new HashSet<>();
  private int lastSlot = TableRow.NEIGHBOURS_SLOT;

  /** Creates a directory that hides the names of nodes and servers whose tickets are not valid. */
  Directory(Signer signer, Predicate<Credential> inForce) {
    this.signer = signer;
    this.inForce = inForce;
    self = signer.server();
    ledgers = new Ledgers(self, signer.identity());
  }

  /** Sets the action that runs, under the lock, whenever {@link #news} may have more. */
  void onNews(Runnable action) {
    onNews = action;
  }

  synchronized void joined(Holder holder) {
    int slot = ledgers.own.slotOf(holder.name()).orElseGet(this::freeSlot);
    endedSlots.remove(slot);
    write(slot, holder);
    noteIfHeldTwice(holder.name());
  }

  private int freeSlot() {
    boolean reusable =
        endedSlots.size() >= REMEMBERED
            && !(ledgers.own.fact(endedSlots.getFirst()).orElseThrow() instanceof Holder oldest
                && oldest.isReserved());
    return reusable ? endedSlots.getFirst() : ++lastSlot;
  }

  /** Replaces the registration that a name has here with one that has ended. */
  synchronized void left(Holder ended) {
    int slot = ledgers.own.slotOf(ended.name()).orElseThrow();
    endedSlots.add(slot);
    write(slot, ended);
  }

  /** Announces this server's current ticket, which is sent with its next row. */
  synchronized void announceTicket() {
    ledgers.own.identity = signer.identity();
    setNeighbours(ledgers.own.neighbours());
  }

  synchronized void setNeighbours(Set<Long> servers) {
    write(TableRow.NEIGHBOURS_SLOT, new Fact.Neighbours(servers));
    ledgers.findWays();
  }

  private void write(int slot, Fact fact) {
    ledgers.own.put(new TableRow(slot, ledgers.own.version() + 1, fact, Bytes.EMPTY));
    onNews.run();
  }

  /** Returns this server's version of each table. */
  synchronized Map<Long, Long> versions() {
    return ledgers.all().stream()
        .collect(Collectors.toMap(ledger -> ledger.server, Ledger::version));
  }

  synchronized long version(long server) {
    return ledgers.version(server);
  }

  synchronized Optional<ServerIdentity> identity(long server) {
    return ledgers.find(server).map(ledger -> ledger.identity);
  }

  /** Returns whether that server has proved that it holds a valid ticket which serves that site. */
  synchronized boolean serves(long server, String site) {
    return ledgers.find(server).filter(ledger -> serves(ledger, site)).isPresent();
  }

  private boolean serves(Ledger ledger, String site) {
    Credential server = ledger.identity.credential();
    return server != null && server.serves(site) && inForce.test(server);
  }

  private boolean isVerified(Ledger ledger, Holder holder) {
    return ledger.server == self
        || (holder.credential() != null
            && serves(ledger, holder.name().site())
            && serves(ledger, holder.claim().serverSite()));
  }

  private boolean isInForce(Ledger ledger, Holder holder) {
    return isVerified(ledger, holder) && inForce.test(Objects.requireNonNull(holder.credential()));
  }

  /** Returns rows that a neighbour lacks, if any, and advances its versions in {@code known}. */
  synchronized Optional<News> news(Map<Long, Long> known) {
    for (Ledger ledger : ledgers.all()) {
      long after = known.getOrDefault(ledger.server, 0L);
      // An unreachable server's table is not forwarded, or it might circulate for ever.
      if (ledger.version() > after && ledgers.reaches(ledger)) {
        List<TableRow> lines =
            ledger.after(after).stream().map(line -> signed(ledger, line)).toList();
        known.put(ledger.server, lines.getLast().version());
        return Optional.of(new News(ledger.server, ledger.identity, after, lines));
      }
    }
    // If an evicted server returns, the neighbour gets its table from the start.
    if (known.size() > ledgers.all().size()) {
      known.keySet().removeIf(server -> ledgers.version(server) == 0);
    }
    return Optional.empty();
  }

  /** Rows are signed when first sent, so a server with no peer signs nothing. */
  private TableRow signed(Ledger ledger, TableRow line) {
    if (ledger.server != self || !line.signature().equals(Bytes.EMPTY)) {
      return line;
    }
    Bytes signature = signer.sign(PeerCodec.statement(self, line));
    TableRow signed = new TableRow(line.slot(), line.version(), line.fact(), signature);
    ledger.put(signed);
    return signed;
  }

  /**
   * Applies a verified update. If there is a gap before it, returns a request for the missing rows.
   */
  synchronized Optional<Rewind> learn(News news, Map<Long, Long> known) throws Refusal {
    if (news.server() == self) {
      return Optional.empty();
    }
    Ledger ledger = ledgers.open(news.server(), news.identity());
    if (news.after() > ledger.version()) {
      return Optional.of(new Rewind(ledger.server, ledger.version()));
    }
    for (TableRow line : news.lines()) {
      known.merge(ledger.server, line.version(), Math::max);
      if (line.version() > ledger.version()) {
        ledger.put(line);
        switch (line.fact()) {
          case Holder holder -> {
            noteIfHeldTwice(holder.name());
            if (isVerified(ledger, holder)) {
              retractDeparture(holder);
            }
          }
          case Fact.Neighbours _ -> ledgers.findWays();
        }
      }
    }
    onNews.run();
    return Optional.empty();
  }

  /**
   * Retracts the departure of a process that has registered again elsewhere, since some servers may
   * not see the new registration.
   */
  private void retractDeparture(Holder later) {
    Holder own = ledgers.own.holder(later.name());
    if (own != null
        && own.state() == Fact.State.DEPARTED
        && later.sameProcess(own)
        && later.outranks(own)) {
      left(own.ended(false, own.reservedUntil()));
    }
  }

  synchronized void rewind(Rewind request, Map<Long, Long> known) {
    known.computeIfPresent(request.server(), (_, _) -> request.version());
    onNews.run();
  }

  /** Returns the next hop on a shortest route to a server. */
  synchronized Optional<Long> firstHop(long server) {
    return Optional.ofNullable(ledgers.firstHop(server));
  }

  /** Returns the number of rows in all tables, which is about the number of names in the grid. */
  synchronized int size() {
    return ledgers.lines();
  }

  /** Returns the live registration of a name that takes precedence among the reachable servers. */
  synchronized Optional<Found> find(NodeName name) {
    return holders(name).stream().reduce(Found::orBetter);
  }

  /** Returns all live registrations of a name at servers that can be reached. */
  synchronized List<Found> holders(NodeName name) {
    List<Found> found = new ArrayList<>(1);
    for (Ledger ledger : ledgers.all()) {
      Holder holder = ledger.holder(name);
      if (holder != null && holder.live() && ledgers.reaches(ledger) && isInForce(ledger, holder)) {
        found.add(new Found(ledger.server, holder));
      }
    }
    return found;
  }

  /**
   * Returns the owners for whom a name is reserved: the node's connection broke, or the route to
   * its server was lost less than {@code time} ago, and the owner has not registered the name
   * since.
   */
  synchronized List<String> reservedFor(NodeName name, Duration time) {
    List<String> owners = new ArrayList<>();
    for (Ledger ledger : ledgers.all()) {
      Holder holder = ledger.holder(name);
      if (holder != null
          && (holder.live() ? ledgers.lostWithin(ledger, time) : holder.isReserved())
          && isInForce(ledger, holder)
          && !registeredAfter(name, holder.owner(), holder.entry().since())) {
        owners.add(holder.owner());
      }
    }
    return owners;
  }

  synchronized boolean registeredAfter(NodeName name, String owner, Instant time) {
    return everywhere(name).stream()
        .anyMatch(later -> later.owner().equals(owner) && later.entry().since().isAfter(time));
  }

  /** Returns the owner of each name that is held or reserved at this server. */
  synchronized Map<NodeName, String> owners() {
    return ledgers
        .own
        .holders()
        .filter(holder -> holder.live() || holder.isReserved())
        .collect(Collectors.toMap(Holder::name, Holder::owner));
  }

  /** Returns the issued ticket of the node that has the name, or that last had it. */
  synchronized Optional<String> ticketOf(NodeName name) {
    return everywhere(name).stream()
        .max(Comparator.comparing(Holder::live).thenComparing(holder -> holder.entry().since()))
        .map(Holder::ticket);
  }

  /**
   * Returns the incarnation that last disconnected under that name, unless it has registered since.
   */
  synchronized OptionalLong departure(NodeName name) {
    List<Holder> all = everywhere(name);
    return all.stream()
        .filter(holder -> holder.state() == Fact.State.DEPARTED)
        .filter(
            holder ->
                all.stream()
                    .noneMatch(later -> later.sameProcess(holder) && later.outranks(holder)))
        .max(Comparator.comparing(holder -> holder.entry().since()))
        .map(holder -> OptionalLong.of(holder.entry().incarnation()))
        .orElse(OptionalLong.empty());
  }

  /** Returns the nodes of the whole grid that match, sorted by name. */
  List<Entry> list(Glob pattern) {
    return nodes(pattern).stream().map(found -> found.holder.entry()).toList();
  }

  /** Returns the matching nodes with their servers, sorted by name. */
  List<Found> nodes(Glob pattern) {
    List<Found> live = new ArrayList<>();
    synchronized (this) {
      for (Ledger ledger : ledgers.all()) {
        if (ledgers.reaches(ledger)) {
          ledger
              .holders()
              .filter(holder -> holder.live() && isInForce(ledger, holder))
              .forEach(one -> live.add(new Found(ledger.server, one)));
        }
      }
    }
    TreeMap<String, Found> sorted = new TreeMap<>();
    for (Found found : live) {
      String name = found.holder.name().toString();
      if (pattern.matches(name)) {
        sorted.merge(name, found, Found::orBetter);
      }
    }
    return List.copyOf(sorted.values());
  }

  /** Returns the servers that can be reached, each with the neighbours that it names. */
  synchronized Map<Long, Set<Long>> servers() {
    return ledgers.all().stream()
        .filter(ledgers::reaches)
        .collect(Collectors.toMap(ledger -> ledger.server, Ledger::neighbours));
  }

  /** Returns the unresolved name conflicts, and evicts the tables of servers that are long gone. */
  synchronized List<Dispute> review() {
    ledgers.forgetOld();
    heldTwice.removeIf(name -> !isHeldTwice(name));
    List<Dispute> disputes = new ArrayList<>();
    for (NodeName name : heldTwice) {
      Holder own = Objects.requireNonNull(ledgers.own.holder(name));
      holders(name).stream()
          .filter(rival -> rival.holder.outranks(own))
          .findFirst()
          .ifPresent(rival -> disputes.add(new Dispute(own, rival)));
    }
    return disputes;
  }

  private void noteIfHeldTwice(NodeName name) {
    if (isHeldTwice(name)) {
      heldTwice.add(name);
    }
  }

  private boolean isHeldTwice(NodeName name) {
    Holder own = ledgers.own.holder(name);
    return own != null && own.live() && everywhere(name).stream().filter(Holder::live).count() > 1;
  }

  private List<Holder> everywhere(NodeName name) {
    List<Holder> all = new ArrayList<>(1);
    for (Ledger ledger : ledgers.all()) {
      Holder holder = ledger.holder(name);
      if (holder != null && isVerified(ledger, holder)) {
        all.add(holder);
      }
    }
    return all;
  }
}
