package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Inquire;
import io.weft.bootstrap.BootstrapMessage.Report;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class ViewTest extends FederationFixture {
  private static final Report REPORT =
      new Report(List.of(new PeerPath("b.lyon", Optional.of("files"), "tls/relay", 2, 1)), 3);

  /** Plays a node that answers every inquiry, until it is closed. */
  private void answer(TestClient node) {
    var _ =
        threads.submit(
            () -> {
              while (node.receive() instanceof Inquire) {
                node.send(REPORT);
              }
              return null;
            });
  }

  private static GridView awaitView(Rendezvous at, Predicate<GridView> wanted) throws Exception {
    for (Deadline deadline = TestClient.soon(); ; Thread.sleep(20)) {
      GridView view = at.view();
      if (wanted.test(view)) {
        return view;
      }
      assertFalse(deadline.expired(), view::toString);
    }
  }

  @Test
  void aServerSeesThePathsOfANodeTwoLinksAway() throws Exception {
    List<Rendezvous> servers = chain(3);
    answer(join(servers.getLast(), "a.nice"));
    awaitReach(3, 1, servers);

    GridView view =
        awaitView(
            servers.getFirst(),
            seen ->
                seen.nodes().getFirst().report().isPresent()
                    && seen.servers().stream().noneMatch(one -> one.address().isEmpty()));

    GridView.RegisteredNode node = view.nodes().getFirst();
    assertEquals(REPORT.paths(), node.report().orElseThrow().paths());
    assertEquals(3, node.report().orElseThrow().omitted());
    GridView.Server home =
        view.servers().stream()
            .filter(one -> one.id().equals(node.server()))
            .findAny()
            .orElseThrow();
    assertEquals(Text.hostPort(servers.getLast().address()), home.address());
    assertFalse(home.self());
    assertEquals(
        List.of(1, 1, 2),
        view.servers().stream().map(one -> one.neighbours().size()).sorted().toList());
    servers.forEach(one -> assertEquals(0, one.counters().routedMessages()));
  }

  @Test
  void aSitesServerSeesOnlyItsOwnSiteAndStillPassesOnWhatTheHubAsks() throws Exception {
    Rendezvous hub = newServer();
    Rendezvous lyon = own(Rendezvous.startQuietly(GRID.inviteServer("lyon", NEVER), ANY_PORT));
    Rendezvous nice = own(Rendezvous.startQuietly(GRID.inviteServer("nice", NEVER), ANY_PORT));
    link(lyon, hub);
    link(nice, lyon);
    answer(join(hub, "a.lyon"));
    answer(join(hub, "b.oslo"));
    answer(join(lyon, "c.lyon"));
    answer(join(nice, "d.nice"));
    awaitReach(3, 4, List.of(hub, lyon, nice));

    awaitView(hub, seen -> reporting(seen).size() == 4);
    List<String> own = List.of("a.lyon", "c.lyon");
    assertEquals(own, reporting(awaitView(lyon, seen -> reporting(seen).containsAll(own))));
  }

  private static List<String> reporting(GridView view) {
    return view.nodes().stream()
        .filter(node -> node.report().isPresent())
        .map(node -> node.name().toString())
        .toList();
  }

  @Test
  void aNodeIsAskedOnlyWhenSomeoneLooksAndAnUnaskedReportIsDropped() throws Exception {
    start();
    TestClient node = join("a");
    node.send(REPORT);
    node.expectNothing();

    assertEquals(Optional.empty(), server.view().nodes().getFirst().report());
    node.expect(Inquire.class);

    node.send(REPORT);
    node.send(new Report(List.of(), 0));
    node.expectNothing();
    assertEquals(REPORT.paths(), server.view().nodes().getFirst().report().orElseThrow().paths());
  }

  @Test
  void aNewProcessDoesNotInheritTheReportOfItsName() throws Exception {
    start();
    TestClient first = join("a");
    answer(first);
    awaitView(server, seen -> seen.nodes().getFirst().report().isPresent());
    first.close();
    await(() -> server.counters().nodes() == 0);

    Ticket ticket = invite("*");
    TestClient second = connect(ticket);
    second.register(ticket, name("a"), 8, 0);
    second.expect(BootstrapMessage.Registered.class);
    assertEquals(Optional.empty(), server.view().nodes().getFirst().report());
  }

  @Test
  void aPeerThatCannotBeReachedIsListed() throws Exception {
    start();
    server.peerWith(
        UNUSED.getFirst(),
        (_, _) -> {
          throw new IOException("the network is down");
        });
    assertEquals(List.of("127.0.0.1:1"), server.view().peersDown());
  }
}
