package io.weft.cli.status;

import static io.weft.cli.status.WatchedGrid.TOKEN;
import static io.weft.cli.status.WatchedGrid.ask;
import static io.weft.cli.status.WatchedGrid.awaitBody;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.PeerPath;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import io.weft.rendezvous.GridView;
import io.weft.rendezvous.Rendezvous;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 3, unit = TimeUnit.MINUTES)
@Tag("system")
class StatusServerTest {
  private static WatchedGrid grid;
  private static StatusServer hub;

  @BeforeAll
  static void start() throws Exception {
    grid = new WatchedGrid();
    hub = grid.serve(new RendezvousStatusSource(grid.hub), Map.of());
  }

  @AfterAll
  static void stop() {
    grid.close();
  }

  private static void assertPassesPromtool(String metrics) throws Exception {
    Process promtool =
        new ProcessBuilder("promtool", "check", "metrics").redirectErrorStream(true).start();
    try (OutputStream in = promtool.getOutputStream()) {
      in.write(metrics.getBytes(UTF_8));
    }
    assertEquals("", new String(promtool.getInputStream().readAllBytes(), UTF_8));
    assertEquals(0, promtool.waitFor());
  }

  @Test
  void theMetricsOfARendezvousCountTheGridAndPassPromtool() throws Exception {
    assertPassesPromtool(
        awaitBody(
            hub,
            "/metrics",
            "weft_healthy 1\n",
            "weft_grid_nodes{site='lyon'} 2\n",
            "weft_grid_links 1\n",
            "weft_grid_pairs{path='relay'} 1\n",
            "weft_grid_pairs{path='direct'} 1\n",
            "weft_grid_pairs{path='gateway'} 0\n",
            "\nweft_rendezvous_relayed_links_total "));
  }

  @Test
  void theJsonHasEachPairOnceWithTheRelayedOneFirst() throws Exception {
    String json =
        awaitBody(
            hub,
            "/status.json",
            "'pairs':[{'nodes':['laptop.home','solver.lyon'],'path':'relay','assembly':'tls/relay'",
            "[{'from':'solver.lyon','to':'store.lyon','service':'files','assembly':'tls/tcp',"
                + "'count':1}]");
    assertEquals(2, json.split("reported_by", -1).length - 1, json);
  }

  @Test
  void aNodeShowsItsOwnPathsAndIsUnhealthyWithoutItsRendezvous() throws Exception {
    StatusServer solver = grid.serve(new NodeStatus(grid.solver), Map.of());
    assertPassesPromtool(awaitBody(solver, "/metrics", "weft_node_connections{path='relay'} 1\n"));
    awaitBody(solver, "/status.json", "'name':'node solver.lyon'", "'path':'relay'");

    Rendezvous brief = grid.server();
    Node node = grid.own(grid.node("orphan.lyon", brief).join());
    StatusServer orphan = grid.serve(new NodeStatus(node), Map.of());
    assertEquals(200, ask(orphan, "GET /health").status());
    brief.close();
    awaitBody(orphan, "/health", "{'ok':false,'trouble':'", "rendezvous");
    assertEquals(503, ask(orphan, "GET /health").status());
    node.close();
  }

  @Test
  void aNodeCanKeepItsPathsToItself() throws Exception {
    Rendezvous own = grid.server();
    Node open = grid.own(grid.node("open.lyon", own).join());
    Node shy = grid.own(grid.node("shy.lyon", own).reports(false).join());
    grid.connect(open, shy, "work", "tls/tcp");
    WatchedGrid.await(() -> own.view().nodes().getFirst().report().isPresent());
    assertEquals(Optional.empty(), own.view().nodes().getLast().report());
    assertThrows(ConfigException.class, new NodeBuilder(Map.of("WEFT_REPORTS", "no"))::config);
  }

  @Test
  void aFullReportKeepsTheRelayedPathAndCountsTheRest() throws Exception {
    Rendezvous own = grid.server();
    Node busy = grid.own(grid.node("busy.lyon", own).join());
    Node peer = grid.own(grid.node("peer.lyon", own).join());
    for (int i = 0; i < 40; i++) {
      grid.connect(busy, peer, "service-" + i, "shm");
    }
    grid.connect(busy, peer, "sorts-last", "tls/relay");
    assertEquals(42, busy.paths().size());

    WatchedGrid.await(() -> own.view().nodes().getFirst().report().isPresent());
    GridView.PathReport account = own.view().nodes().getFirst().report().orElseThrow();
    assertEquals(
        new PeerPath("peer.lyon", Optional.of("sorts-last"), "tls/relay", 1, 0),
        account.paths().getFirst());
    assertEquals(10, account.omitted());
    busy.close();
    peer.close();
  }

  @Test
  void onlyKnownPathsAreReadAndOnlyAsLocalhost() throws IOException {
    WatchedGrid.Answer page = ask(hub, "GET /", "Host: localhost:9400");
    assertEquals(200, page.status());
    assertTrue(page.head().contains("default-src 'none'"), page.head());
    assertEquals("{\"ok\":true,\"trouble\":null}\n", ask(hub, "GET /health").body());
    assertEquals("", ask(hub, "HEAD /health").body());
    assertEquals(403, ask(hub, "GET /status.json", "Host: 127.0.0.1.example").status());
    assertEquals(405, ask(hub, "POST /health").status());
    assertEquals(404, ask(hub, "GET /../StatusServer.class").status());
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/health", "/metrics", "/status.json"})
  void aTokenGuardsEveryPath(String path) throws IOException {
    StatusSource subject = new NodeStatus(grid.store);
    StatusServer guarded = grid.serve(subject, Map.of(HttpAccess.VARIABLE, TOKEN));
    for (String wrong : List.of("", "Bearer", "Bearer " + TOKEN + "0", "Basic !", TOKEN)) {
      assertEquals(401, ask(guarded, "GET " + path, "Authorization: " + wrong).status(), wrong);
    }
    assertEquals(401, ask(guarded, "GET " + path).status());
    assertEquals(
        200, ask(guarded, "GET " + path, "Authorization: Bearer " + TOKEN, "Host: hub").status());
  }

  @Test
  void beyondLoopbackThereMustBeAGoodToken(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("token");
    assertRefused("needs a token", "0.0.0.0:9400", null);
    assertRefused("needs a token", "[::]:9400", null);
    assertRefused("does not exist", "9400", file);
    assertRefused("16 to 256", "9400", SecretFiles.restrict(Files.writeString(file, "")));
    assertRefused("16 to 256", "9400", Files.writeString(file, "short"));

    for (Charset charset : List.of(UTF_8, UTF_16LE)) {
      Files.writeString(file, "\uFEFF" + TOKEN + "\r\n", charset);
      assertTrue(HttpAccess.of("0.0.0.0:9400", file, Map.of()).allows("Bearer " + TOKEN));
    }
    assertEquals("127.0.0.1:9400", Text.hostPort(HttpAccess.of(":9400", null, Map.of()).address));
  }

  private static void assertRefused(String phrase, String address, Path tokenFile) {
    String message =
        assertThrows(ConfigException.class, () -> HttpAccess.of(address, tokenFile, Map.of()))
            .getMessage();
    assertTrue(message.contains(phrase), message);
  }
}
