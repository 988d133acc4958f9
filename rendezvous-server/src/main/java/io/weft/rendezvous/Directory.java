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
 * Which server has which node, as far as this one has heard. All of it comes from live servers, so
 * none of it needs to outlast a restart. No call waits, and no other lock is taken under this one
 * but those of a {@link PeerLink}'s queue and of the {@link Signer}.
 *
 * <p>A registration at another server counts only if the node signed it, and that server's ticket
 * serves the node's site. The others are kept and passed on, but never returned.
 */
final class Directory {
  /** How many ended registrations a ledger keeps before their slots are used again. */
  static final int REMEMBERED = 4096;

  /** Vouches for this server's own ledger. */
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

  /** A name that is registered here, and that another server's node has the better right to. */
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

  /** Makes one that hides the names of tickets, and of servers, that are not {@code inForce}. */
  Directory(Signer signer, Predicate<Credential> inForce) {
    this.signer = signer;
    this.inForce = inForce;
    self = signer.server();
    ledgers = new Ledgers(self, signer.identity());
  }

  /** Sets what is run, under the lock, whenever {@link #news} may have more. */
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

  /** Has other servers learn this one's present ticket, which travels with its next line. */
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

  /** Returns how far this server has each ledger. */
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

  /** Returns whether that server has proved a ticket that is in force, and serves that site. */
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

  /** Returns lines that a neighbour lacks, if any, and notes in {@code known} that it has them. */
  synchronized Optional<News> news(Map<Long, Long> known) {
    for (Ledger ledger : ledgers.all()) {
      long after = known.getOrDefault(ledger.server, 0L);
      // A dead server's ledger is not passed on, or it might go round for ever.
      if (ledger.version() > after && ledgers.reaches(ledger)) {
        List<TableRow> lines =
            ledger.after(after).stream().map(line -> signed(ledger, line)).toList();
        known.put(ledger.server, lines.getLast().version());
        return Optional.of(new News(ledger.server, ledger.identity, after, lines));
      }
    }
    // If such a one returns, the neighbour gets its ledger from the start.
    if (known.size() > ledgers.all().size()) {
      known.keySet().removeIf(server -> ledgers.version(server) == 0);
    }
    return Optional.empty();
  }

  /** A server with no peer signs nothing. */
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
   * Takes in what a {@link NewsVerifier} has passed, or returns the answer that asks for earlier
   * lines.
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

  /** A process that has registered anew did not depart, and not all may come to hear of that. */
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

  /** Returns the neighbour on a shortest way to a server. */
  synchronized Optional<Long> firstHop(long server) {
    return Optional.ofNullable(ledgers.firstHop(server));
  }

  /** Returns the number of lines in all ledgers, which is about that of the grid's names. */
  synchronized int size() {
    return ledgers.lines();
  }

  /** Returns the live registration of a name that counts, among the servers that can be reached. */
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
   * Returns the owners for whom a name is reserved: its connection broke, or the way to its server
   * was lost less than {@code time} ago, and the owner has not registered it since.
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

  /** Returns the last process of that name to have hung up, and not to have registered since. */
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

  /** Does the same, with the server of each. */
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

  /** Returns the open disputes, and forgets what is out of date. */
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
