package io.weft.rendezvous.federation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.NodeChanged;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.RendezvousFixture;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.ServerMessage.Resend;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.rendezvous.registry.ChangeFeed;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Directories that exchange updates by hand, in the order that a seed dictates. */
class DirectoryTest {
  /** One end of a link: what it believes that the other has, and what is on its way there. */
  private record End(
      Directory own, Directory other, Map<Long, Long> known, Deque<ServerMessage> sent) {
    End(Directory own, Directory other) {
      this(own, other, new HashMap<>(other.versions()), new ArrayDeque<>());
    }
  }

  private record Wire(End one, End other) {
    boolean step(Random random) throws IOException {
      boolean forth = random.nextBoolean();
      return step(forth ? one : other, forth ? other : one, random)
          || step(forth ? other : one, forth ? one : other, random);
    }

    private static boolean step(End from, End to, Random random) throws IOException {
      Optional<TableUpdate> update = from.own.nextUpdate(from.known);
      update.ifPresent(from.sent::add);
      if (from.sent.isEmpty() || (update.isPresent() && random.nextBoolean())) {
        return update.isPresent();
      }
      switch (from.sent.remove()) {
        case TableUpdate lines -> to.own.apply(lines, to.known).ifPresent(to.sent::add);
        case ServerMessage back -> to.own.resend((Resend) back, to.known);
      }
      return true;
    }
  }

  private static final Ticket TICKET = RendezvousFixture.GRID.rendezvousTicket();
  private static final ServerIdentity IDENTITY = new ServerKeys(new Keyring(TICKET)).identity();
  private static final RegistrationProof CLAIM = new RegistrationProof(List.of(), "*", Bytes.EMPTY);

  /** Signatures are the subject of {@link ForgeryTest}, and would make this test slow. */
  private record Unsigned(long server) implements Directory.Signer {
    @Override
    public ServerIdentity identity() {
      return IDENTITY;
    }

    @Override
    public Bytes sign(byte[] data) {
      return Bytes.EMPTY;
    }
  }

  private static Directory directory() {
    return new Directory(new Unsigned(ThreadLocalRandom.current().nextLong()), _ -> true);
  }

  private static Registration holder(String name) {
    return new Registration(
        new Entry(
            NodeName.parse(name, "lyon"),
            1,
            "127.0.0.1:1",
            Instant.EPOCH,
            AddressBook.candidate(NodeName.parse(name, "lyon"), 0),
            ""),
        0,
        CLAIM,
        RowValue.State.LIVE,
        Instant.EPOCH,
        TICKET.credential());
  }

  @Test
  void aLookUpAmongTenThousandNodesExaminesOneAndAllAddressesDiffer() {
    AtomicInteger examined = new AtomicInteger();
    Directory directory = new Directory(new Unsigned(1), _ -> examined.incrementAndGet() > 0);
    List<Entry> all =
        IntStream.range(0, 10_000)
            .mapToObj(i -> directory.admit(holder("n" + i), Optional.empty()).entry())
            .toList();
    assertEquals(all.size(), all.stream().map(Entry::virtualAddress).distinct().count());

    Entry wanted = all.get(5_000);
    examined.set(0);
    assertEquals(Optional.of(wanted), directory.entry(wanted.name()));
    assertEquals(Optional.of(wanted), directory.entry(wanted.virtualAddress()));
    assertEquals(2, examined.get());
  }

  @Test
  void aWatcherThatFallsBehindGetsTheListInsteadOfTheChanges() throws InterruptedException {
    Directory directory = directory();
    ChangeFeed feed = new ChangeFeed(directory);
    directory.observe(feed);
    ChangeFeed.Subscription watcher = feed.subscribe(1);
    assertEquals(NodeList.pages(1, List.of()), watcher.take());

    Registration first = holder("first");
    directory.joined(first);
    directory.left(first.ended(true, Instant.EPOCH));
    assertEquals(
        List.of(new NodeChanged(1, first.name(), Optional.of(first.entry()), OptionalLong.empty())),
        watcher.take());
    assertEquals(
        List.of(new NodeChanged(1, first.name(), Optional.empty(), OptionalLong.of(1))),
        watcher.take());

    IntStream.rangeClosed(0, ChangeFeed.MAX_QUEUED).forEach(i -> directory.joined(holder("n" + i)));
    assertEquals(NodeList.pages(1, directory.list(Glob.ANY)), watcher.take());
  }

  private static void announce(List<Directory> servers, List<Wire> wires) {
    for (Directory server : servers) {
      server.setNeighbours(
          wires.stream()
              .flatMap(wire -> Stream.of(wire.one, wire.other))
              .filter(end -> end.own.equals(server))
              .map(end -> end.other.self)
              .collect(Collectors.toSet()));
    }
  }

  private static void settle(List<Wire> wires, Random random) throws IOException {
    for (boolean busy = true; busy; ) {
      busy = false;
      for (Wire wire : wires) {
        busy |= wire.step(random);
      }
    }
  }

  private static List<Integer> reach(Directory directory) {
    return List.of(directory.servers().size(), directory.list(Glob.ANY).size());
  }

  private static Wire wire(Directory one, Directory other) {
    return new Wire(new End(one, other), new End(other, one));
  }

  @Property(tries = 200, seed = "4")
  void allAgreeAfterAnyMixOfJoinsLeavesCutsAndRestarts(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    List<Directory> servers =
        new ArrayList<>(Stream.generate(DirectoryTest::directory).limit(5).toList());
    List<Wire> wires = new ArrayList<>();
    Map<String, Directory> live = new TreeMap<>();
    for (int step = 0; step < 300; step++) {
      Directory server = servers.get(random.nextInt(5));
      Directory other = servers.get(random.nextInt(5));
      String name = "n" + random.nextInt(30);
      int dice = random.nextInt(100);
      if (dice < 1) {
        servers.set(servers.indexOf(server), directory());
        live.values().removeIf(server::equals);
        wires.removeIf(wire -> wire.one.own.equals(server) || wire.other.own.equals(server));
      } else if (dice < 6 && !wires.isEmpty()) {
        wires.remove(random.nextInt(wires.size()));
      } else if (dice < 13 && !server.equals(other)) {
        wires.add(wire(server, other));
      } else if (dice < 40 && live.containsKey(name)) {
        live.remove(name).left(holder(name).ended(true, Instant.EPOCH));
      } else if (dice < 40) {
        live.put(name, server);
        server.joined(holder(name));
      } else if (!wires.isEmpty()) {
        wires.get(random.nextInt(wires.size())).step(random);
      }
      if (dice < 13) {
        announce(servers, wires);
      }
    }
    IntStream.range(1, 5)
        .forEach(i -> wires.add(wire(servers.get(i), servers.get(random.nextInt(i)))));
    announce(servers, wires);
    settle(wires, random);

    for (Directory server : servers) {
      assertEquals(List.of(5, live.size()), reach(server));
      live.forEach(
          (name, home) ->
              assertEquals(home.self, server.find(holder(name).name()).orElseThrow().server()));
    }
  }

  @Test
  void aJoinCostsOneLineHoweverManyCameBeforeAndEndedOnesDoNotPileUp() throws IOException {
    List<Directory> servers = List.of(directory(), directory());
    Directory busy = servers.getFirst();
    for (int i = 0; i < 20_000; i++) {
      busy.joined(holder("n" + i));
      if (i >= 10_000) {
        busy.left(holder("n" + i).ended(true, Instant.EPOCH));
      }
    }
    Wire wire = wire(busy, servers.getLast());
    announce(servers, List.of(wire));
    settle(List.of(wire), new Random(1));
    assertEquals(List.of(2, 10_000), reach(servers.getLast()));
    assertEquals(
        Directory.MAX_ENDED,
        IntStream.range(0, 20_000)
            .filter(i -> servers.getLast().departure(holder("n" + i).name()).isPresent())
            .count());

    busy.joined(holder("one-more"));
    assertEquals(1, busy.nextUpdate(wire.one.known).orElseThrow().rows().size());
    assertEquals(Optional.empty(), busy.nextUpdate(wire.one.known));
  }

  @Test
  void aGapIsFilledBeforeLaterLinesCount() throws IOException {
    List<Directory> servers = List.of(directory(), directory());
    Wire wire = wire(servers.getFirst(), servers.getLast());
    servers.getFirst().joined(holder("a"));
    wire.one.known.put(servers.getFirst().self, 1L);

    announce(servers, List.of(wire));
    settle(List.of(wire), new Random(1));
    assertEquals(List.of(2, 1), reach(servers.getLast()));
  }

  @Test
  void theServersOfOneTicketLeaveRoomInTheDirectory() throws IOException {
    ServerIdentity busy =
        new ServerKeys(
                new Keyring(RendezvousFixture.GRID.inviteServer("lyon", RendezvousFixture.NEVER)))
            .identity();
    ServerIdentity other =
        new ServerKeys(new Keyring(RendezvousFixture.GRID.rendezvousTicket())).identity();
    LinkStateDatabase tables = new LinkStateDatabase(0, other, _ -> {});
    RefusedException refusal =
        assertThrows(
            RefusedException.class,
            () -> {
              for (long server = 1; server <= LinkStateDatabase.MAX_SERVERS; server++) {
                tables.open(server, busy).put(neighbours(1, server - 1, server + 1));
                tables.own.put(neighbours(server, 1));
                tables.computeRoutes();
              }
            });
    assertTrue(refusal.getMessage().contains("one ticket"), refusal.getMessage());
    assertEquals(-1, tables.open(-1, other).server);
  }

  private static TableRow neighbours(long version, long... servers) {
    Set<Long> set = LongStream.of(servers).boxed().collect(Collectors.toSet());
    return new TableRow(
        TableRow.NEIGHBOURS_SLOT, version, new RowValue.Neighbours(set), Bytes.EMPTY);
  }
}
