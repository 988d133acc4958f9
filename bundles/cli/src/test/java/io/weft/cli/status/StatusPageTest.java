package io.weft.cli.status;

import static io.weft.cli.status.WatchedGrid.MARKUP;
import static io.weft.cli.status.WatchedGrid.TOKEN;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.rendezvous.GridView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One browser watches a real grid change, and then a large one that is made up. */
@Tag("system")
class StatusPageTest {
  private static final String COUNTS =
      "['.site', '.node', '.server', '.federation', '.pair', '.pair.relay', '.node.relay']"
          + ".map(kind => document.querySelectorAll('#map ' + kind).length)";

  /** Shows a rendezvous, until it is given another view. */
  private static final class Switch implements StatusSource {
    private final StatusSource real;
    volatile GridView instead;

    Switch(StatusSource real) {
      this.real = real;
    }

    @Override
    public String name() {
      return real.name();
    }

    @Override
    public Optional<String> problem() throws InterruptedException {
      return real.problem();
    }

    @Override
    public GridView view() throws InterruptedException {
      return instead != null ? instead : real.view();
    }

    @Override
    public void addMetrics(Metrics out) {
      real.addMetrics(out);
    }
  }

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void thePageFollowsTheGridAndShowsMarkupAsText(@TempDir Path folder) throws Exception {
    try (WatchedGrid grid = new WatchedGrid()) {
      Switch subject = new Switch(new RendezvousStatusSource(grid.hub));
      StatusServer server = grid.serve(subject, Map.of(HttpAccess.VARIABLE, TOKEN));
      Browser browser = grid.own(new Browser(folder, server));
      browser.open("http://anyone:" + TOKEN + "@" + Browser.HOST + "/");

      browser.await("2,3,2,1,2,1,2", COUNTS);
      assertRelayStandsOut(browser, "laptop.home");
      assertEquals(MARKUP, browser.evaluate("document.querySelector('.service').textContent"));
      assertEquals("null", browser.evaluate("document.querySelector('img, #injected')"));
      assertEquals("Weft " + subject.name(), browser.evaluate("document.title"));
      assertEquals(
          Browser.HOST,
          browser.evaluate(
              "[...new Set(performance.getEntriesByType('resource').map(r => new URL(r.name).host))]"));

      grid.relayed.close();
      grid.laptop.close();
      grid.solver.close();
      browser.await("1,1,2,1,0,0,0", COUNTS);

      subject.instead = crowd();
      browser.await("6,300,1,0,300,1,2", COUNTS);
      assertRelayStandsOut(browser, "n150.s3");
      browser.evaluate("document.querySelector('#pairs button').click()");
      assertEquals("6,300,1,0,2,1,2", browser.evaluate(COUNTS));
      assertEquals("297", browser.evaluate("document.querySelectorAll('.node.dim').length"));

      server.close();
      browser.await("stale", "document.body.className");
    }
  }

  private static void assertRelayStandsOut(Browser browser, String node) throws IOException {
    assertEquals(
        "relay," + node,
        browser.evaluate(
            "[...document.querySelector('#pairs tr').cells].slice(0, 2).map(c => c.textContent)"));
    assertEquals(
        "true",
        browser.evaluate(
            """
            [...document.querySelectorAll('.pair')].map(line => getComputedStyle(line))
              .reverse().every((style, i, [top]) =>
                i === 0 || (style.stroke !== top.stroke && style.strokeDasharray === 'none'))
            """));
  }

  /** A ring of 300 nodes at 6 sites, with one relayed pair. */
  private static GridView crowd() {
    List<GridView.RegisteredNode> nodes = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      String assembly = i == 150 ? "tls/relay" : "tls/tcp";
      PeerPath path = new PeerPath("" + name((i + 1) % 300), Optional.of("mpi"), assembly, 1, 0);
      var account = Optional.of(new GridView.PathReport(List.of(path), 0, Instant.EPOCH));
      nodes.add(new GridView.RegisteredNode(name(i), "192.0.2.1:1", Instant.EPOCH, "1", account));
    }
    var server = new GridView.Server("1", true, "*", "192.0.2.2:7400", List.of());
    return new GridView(List.of(server), nodes, List.of());
  }

  private static NodeName name(int i) {
    return new NodeName("n" + i, "s" + i / 50);
  }
}
