package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.ConnectFailedException.Reason.REFUSED;
import static io.weft.it.channels.OpenGrid.assertCarries;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeName;
import io.weft.authority.Derivation;
import io.weft.it.WeftProcess;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Who may connect to a service, between real nodes whose tickets have different owners. */
class AccessTest extends OnOpenGrid {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final ConnectOptions MUX = ConnectOptions.DEFAULTS.withAssembly("mux/tls/tcp");

  /** With no owner, the ticket is its own. */
  private Map<String, String> variables(String name, String owner, String... siteFile)
      throws IOException {
    Map<String, String> variables = grid.variables(name, siteFile);
    NodeName node = NodeName.parse(name);
    variables.put("WEFT_NAME", node.name());
    variables.put(
        "WEFT_TICKET",
        grid.authority
            .invite(node.site(), "*", owner, HOUR, List.of(grid.rendezvous.address()))
            .encode());
    return variables;
  }

  private Node join(String name, String owner, String... siteFile) throws IOException {
    return grid.join(variables(name, owner, siteFile));
  }

  private static void assertReaches(Node from, Node to, Listener listener) throws IOException {
    try (Connection out = from.connect(to.name(), listener.service());
        Connection in = listener.accept()) {
      assertCarries(out, in);
      assertEquals(from.owner(), in.peerOwner());
      assertEquals(to.owner(), out.peerOwner());
    }
  }

  private Node joinWith(String name, Ticket ticket) throws IOException {
    Map<String, String> variables = variables(name + ".lyon", null);
    variables.put("WEFT_TICKET", ticket.encode());
    return grid.join(variables);
  }

  @Test
  void aDerivedTicketRunsCommandsOnlyWhereItHasAllOfTheNodesRights() throws Exception {
    Access exec = new Access.Exec(Access.Owners.parse("", "--exec-from"), Optional.empty());
    Duration day = Duration.ofDays(1);
    Ticket issued =
        grid.authority.invite("lyon", "*", "alice", day, List.of(grid.rendezvous.address()));
    Ticket parent = Derivation.derive(issued, "*", day);
    Ticket derived = Derivation.derive(parent, "job*", HOUR);
    Node laptop = joinWith("laptop", issued);
    Node job = joinWith("job", derived);
    Listener onLaptop = laptop.listen("exec", exec);
    Listener onJob = job.listen("exec", exec);

    assertReaches(join("other.oslo", "alice"), laptop, onLaptop);
    assertReaches(laptop, job, onJob);
    assertReaches(joinWith("job-same", derived), job, onJob);
    assertReaches(joinWith("wider", Derivation.derive(issued, "*", day)), job, onJob);
    Node login = joinWith("login", parent);
    assertReaches(login, job, onJob);
    assertFails(REFUSED, () -> login.connect("laptop", "exec"), "--exec-from 'alice'");
    for (Node narrower :
        List.of(
            joinWith("job-child", Derivation.derive(derived, "job*", day)),
            joinWith("job-few", Derivation.derive(issued, "job-*", day)),
            joinWith("brief", Derivation.derive(issued, "*", HOUR.dividedBy(2))))) {
      assertFails(REFUSED, () -> narrower.connect("job", "exec"), "narrower derived");
    }
  }

  @Test
  void aGuestOfAnotherSiteCanPingAndNothingElse() throws Exception {
    Path log = folder.resolve("audit");
    Node store = grid.own(new NodeBuilder(variables("store.lyon", null)).audit(log).join());
    Listener listener = store.listen("results");
    Node guest = join("guest.oslo", null);

    ping(guest, "store.lyon");
    assertFails(REFUSED, () -> guest.connect("store.lyon", "results"), "--allow guest.oslo");
    assertFails(REFUSED, () -> guest.connect("store.lyon", "results", MUX), "--allow guest.oslo");
    assertFails(REFUSED, () -> guest.explain("store.lyon", "results"), "--allow guest.oslo");
    assertReaches(join("colleague.lyon", null), store, listener);

    store.close();
    assertTrue(
        Files.readAllLines(log).stream()
            .anyMatch(line -> line.matches(".*\"refuse\".*guest.oslo.*results.*--allow.*")));
  }

  @Test
  void oneOwnersTicketsConnectAcrossSitesAlsoWhenDerived() throws Exception {
    Node store = join("store.lyon", "alice");
    Listener listener = store.listen("results");
    NodeBuilder laptop = new NodeBuilder(variables("laptop.home", "Alice"));
    assertReaches(grid.own(laptop.join()), store, listener);

    String derived = laptop.deriveTicket("job-*", HOUR);
    assertReaches(grid.own(laptop.ticket(derived).name("job-1").join()), store, listener);

    Node bob = join("bob.home", "bob");
    assertFails(REFUSED, () -> bob.connect("store.lyon", "results"));
  }

  @Test
  void theBuilderWidensServicesButNoJob() throws Exception {
    Node store = grid.own(new NodeBuilder(variables("store.lyon", "alice")).allow("*.oslo").join());
    Listener listener = store.listen("results");
    store.listen("job", Access.Owners.parse("carol", "--with"));
    Node bob = join("bob.oslo", "bob");

    assertReaches(bob, store, listener);
    assertFails(REFUSED, () -> bob.connect("store.lyon", "job"), "--with 'bob'");
    join("carol.nice", "carol").connect("store.lyon", "job").close();
    assertSays(
        assertThrows(
            ConfigException.class,
            () -> new NodeBuilder(variables("x.lyon", null)).allow("oslo/*").join()),
        "--allow",
        "oslo/*");
  }

  @Test
  void aCommandTellsItsUserOfARefusalAndTakesTheOption() throws Exception {
    Node guest = join("guest.oslo", null);
    WeftProcess closed =
        grid.own(WeftProcess.start(variables("a.lyon", null), "listen", "log")).awaitReady();
    assertFails(REFUSED, () -> guest.connect("a.lyon", "log"));
    closed.awaitErr("a.lyon refused a connection: .*--allow guest.oslo");

    grid.own(WeftProcess.start(variables("b.lyon", null), "listen", "log", "--allow", "x,*.oslo"))
        .awaitReady();
    guest.connect("b.lyon", "log").close();
  }

  @Test
  void onlyANodeThatWasCalledMayCallBack() throws Exception {
    Node viewer = join("viewer.home", "alice");
    Listener callbacks = viewer.listen("1099", Access.WITH_CALLBACKS);
    viewer.listen("private");
    Node solver = join("solver.lyon", "bob");
    ping(viewer, "solver.lyon");
    assertFails(REFUSED, () -> solver.connect("viewer.home", "1099"));

    viewer.connect("solver.lyon", Node.PING_SERVICE, MUX.withCallbacks()).close();

    assertReaches(solver, viewer, callbacks);
    assertFails(REFUSED, () -> solver.connect("viewer.home", "private"));
    Node other = join("other.lyon", "bob");
    assertFails(REFUSED, () -> other.connect("viewer.home", "1099"));
  }

  @Test
  void theDefaultSiteFileIsReadUnlessNoneIsAskedFor() throws Exception {
    Files.writeString(
        Files.createDirectories(folder.resolve("weft")).resolve("site.xml"),
        "<site><allow service='Files' peer='nobody'/></site>");
    Node colleague = join("colleague.lyon", null);
    Map<String, String> variables = variables("a.lyon", null);
    variables.put("XDG_CONFIG_HOME", folder.toString());

    grid.join(variables).listen("files");
    assertFails(REFUSED, () -> colleague.connect("a.lyon", "files"), "<allow>");

    variables.putAll(Map.of("WEFT_NAME", "b", "WEFT_SITE_FILE", "none"));
    Node b = grid.join(variables);
    assertReaches(colleague, b, b.listen("files"));
  }

  @Test
  void removingAnAllowBreaksTheConnectionsThatOnlyItPermitted() throws Exception {
    Map<String, String> variables =
        variables("store.lyon", null, "<allow service='results' peer='*'/>");
    Listener listener = grid.join(variables).listen("results");
    Connection guest = join("guest.oslo", null).connect("store.lyon", "results");
    Connection fromGuest = listener.accept();
    Connection colleague = join("colleague.lyon", null).connect("store.lyon", "results");
    Connection fromColleague = listener.accept();
    assertCarries(guest, fromGuest);

    Files.writeString(Path.of(variables.get("WEFT_SITE_FILE")), "<site/>");

    assertSays(assertThrows(IOException.class, fromGuest.inputStream()::read), "--allow");
    assertCarries(colleague, fromColleague);
  }

  @Test
  void theNamesOfWeftsOwnServicesAreReserved() throws Exception {
    Node node = join("a.lyon", null, "<limit service='files'/>");

    for (String name : List.of("weft.x", "Weft.why")) {
      assertSays(assertThrows(IllegalArgumentException.class, () -> node.listen(name)), "reserved");
    }
    assertSays(
        assertThrows(ConfigException.class, () -> node.listen("weft.x", Access.DEFAULT)),
        "does not allow");
  }

  @Test
  void aTicketThatFillsItsShareOfStreamMemoryLeavesRoomForOthers() throws Exception {
    Node store = join("store.lyon", null, "<settings><mux memory='1m'/></settings>");
    Listener listener = store.listen("idle");
    NodeBuilder greedy = new NodeBuilder(variables("greedy.lyon", null));
    Node first = grid.own(greedy.join());
    assertFails(
        NO_PATH,
        () -> {
          for (int i = 0; i <= 768 / 4; i++) {
            first.connect("store.lyon", "idle", MUX);
            listener.accept();
          }
        },
        "share");
    Node derived = grid.own(greedy.ticket(greedy.deriveTicket("d", HOUR)).name("d").join());
    assertFails(NO_PATH, () -> derived.connect("store.lyon", "idle", MUX), "share");

    ping(join("other.oslo", null), "store.lyon", "mux/tls/tcp");
  }

  @Test
  void aTicketThatFillsItsShareOfABacklogOrOfPingsLeavesRoomForOthers() throws Exception {
    join("store.lyon", null).listen("slow");
    Node greedy = join("greedy.lyon", null);
    Node other = join("other.lyon", null);

    for (Map.Entry<String, Integer> limit :
        Map.of("slow", 1024, Node.PING_SERVICE, 128).entrySet()) {
      assertFails(
          REFUSED,
          () -> {
            for (int i = 0; i < 2 * limit.getValue(); i++) {
              greedy.connect("store.lyon", limit.getKey(), MUX);
            }
          },
          "no room");
      other.connect("store.lyon", limit.getKey(), MUX);
    }
  }
}
