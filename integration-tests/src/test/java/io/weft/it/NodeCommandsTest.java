package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertJson;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.authority.Authority;
import io.weft.trust.HostPortParser;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeCommandsTest {
  private static CommandGrid grid;
  private static WeftProcess solver;

  @BeforeAll
  static void startANode() throws Exception {
    grid = new CommandGrid();
    solver = grid.start("node", "--name", "solver", "--http", "0");
    solver.awaitReady();
  }

  @AfterAll
  static void stop() {
    solver.close();
    grid.close();
  }

  @Test
  void aNodeServesItsStatus() throws Exception {
    assertHas(solver.fetch("status.json"), "\"name\":\"node solver.lyon\"", "\"ok\":true");
  }

  @Test
  void pingReportsEveryNodeAndFailsIfOneDoes() throws Exception {
    WeftProcess ping = grid.run(1, "ping", "absent", "solver", "--json");
    assertJson(
        """
        {'node':'absent.lyon','ok':false,'assembly':null,'control':null,'connect_ms':null,\
        'rtt_us':null,'error':'~absent.lyon~'}
        {'node':'solver.lyon','ok':true,'assembly':'shm','control':'shm','connect_ms':#,\
        'rtt_us':#}\
        """,
        ping.out());
    assertLacks(ping.err(), "Exception");
  }

  @Test
  void pingUsesTheAssemblyItIsGivenAndSaysNothingElse() throws Exception {
    long before = grid.rendezvous.counters().relayedBytes();
    WeftProcess ping = grid.run(0, "ping", "solver.lyon", "--assembly", "tls/relay");
    assertHas(ping.out(), "solver.lyon: tls/relay");
    assertEquals("", ping.err());
    assertTrue(grid.rendezvous.counters().relayedBytes() > before);
  }

  @Test
  void explainShowsTheRuleTheChannelsAndEveryCandidate() throws Exception {
    String out = grid.run(0, "explain", "solver").out();

    assertHas(out, "solver.lyon:weft.ping\n  bootstrap  tls/tcp to 127.0.0.1:");
    assertHas(out, "control    shm\n");
    assertHas(out, "data       shm\n             by the built-in rule for service *");
    assertTrue(
        out.matches(
            "(?s).*\nshm +[0-9.]+ .?s +chosen\n.*\nmux/resume/tls/splice +[0-9.]+ .?s +works\n.*"),
        out);
    assertTrue(
        out.matches("(?s).*\nmux/resume/tls/ssh +- +neither end has <ssh> in its settings\n.*"),
        out);
  }

  @Test
  void explainFailsIfNothingWorksOrTheServiceIsAbsent() throws Exception {
    assertJson(
        """
        {'node':'solver.lyon','service':'weft.ping','ok':false,'bootstrap':'tls/tcp to ~',\
        'control':'shm','control_rule':'built-in ~','assembly':null,'rule':'request for tls/socks',\
        'candidates':[{'assembly':'tls/socks','ok':false,'time_ms':#,'reason':'~socks~'}]}\
        """,
        grid.run(1, "explain", "solver", "--assembly=tls/socks", "--json").out());
    assertHas(grid.run(1, "explain", "solver:files").err(), "nothing listens on files");
  }

  @Test
  void sendToANodeThatIsNotReceivingSaysWhatToRun(@TempDir Path folder) throws Exception {
    assertHas(grid.run(1, "send", folder.toString(), "solver").err(), "run 'weft receive DIR'");
  }

  @Test
  void verbosePingShowsWhatLost(@TempDir Path folder) throws Exception {
    Path site = folder.resolve("site.xml");
    Files.writeString(site, "<site><rule use='shm tls/tcp'/></site>");
    Path strict = folder.resolve("strict.xml");
    Files.writeString(strict, "<site><rule use='tls/tcp'/></site>");
    try (WeftProcess node = grid.start("node", "--name=strict", "--site-file=" + strict)) {
      node.awaitReady();
      WeftProcess ping = grid.run(0, "ping", "strict", "--site-file=" + site, "--verbose");
      assertHas(ping.out(), "strict.lyon: tls/tcp");
      assertHas(ping.err(), "shm lost after");
    }
  }

  @Test
  void nodesListsTheOthers() throws Exception {
    String out = grid.run(0, "nodes", "--name", "asker", "--json").out();
    assertJson(
        "{'node':'solver.lyon','owner':'~','address':'127.0.0.1:#','virtual_address':'2~','since':'~Z'}",
        out.lines().filter(line -> line.contains("solver")).findFirst().orElse(out));
    assertLacks(out, "asker");
    assertTrue(out.matches("(?s).*\"owner\":\"[0-9a-f]{16}\".*"), out);
  }

  @Test
  void servicesListsWhatMayBeUsedAndNamesTheNodesThatDoNotAnswer() throws Exception {
    try (WeftProcess store = grid.start("listen", "results", "--name=store");
        WeftProcess paused = grid.start("node", "--name=paused")) {
      store.awaitReady();
      paused.awaitReady().signal("STOP");
      assertJson(
          "{'node':'store.lyon','service':'results'}",
          grid.run(0, "services", "store", "--json").out());

      WeftProcess all = grid.run(1, "services", "--timeout=5s");
      assertTrue(all.out().matches("NODE +SERVICE\nstore.lyon +results\n"), all::toString);
      assertHas(all.err(), "no answer from paused.lyon");
    }
  }

  @Test
  void perfMeasuresTheAssemblyItIsGiven() throws Exception {
    assertJson(
        "{'node':'solver.lyon','assembly':'tcp','latency_us':#,'throughput_mb_s':#}",
        grid.run(0, "perf", "solver", "--assembly", "tcp", "--time", "100ms", "--json").out());
  }

  @Test
  void aSecondNodeWithTheSameNameIsRefused() throws Exception {
    assertHas(grid.run(1, "node", "--name", "solver").err(), "solver.lyon", "in use");
    grid.run(0, "ping", "solver");
  }

  @Test
  void aNodeThatIsToldToStopLeavesWithoutComplaint() throws Exception {
    try (WeftProcess node = grid.start("node", "--name", "brief")) {
      node.awaitReady().signal("TERM");
      assertEquals("brief.lyon is ready\n", node.assertExit(128 + 15).err());
    }
  }

  @Test
  void aKilledNodeGetsItsNameBack() throws Exception {
    try (WeftProcess first = grid.start("node", "--name", "phoenix")) {
      first.awaitReady().signal("KILL");
      first.awaitExit();
    }
    try (WeftProcess second = grid.start("node", "--name", "phoenix")) {
      second.awaitReady();
      grid.run(0, "ping", "phoenix");
    }
  }

  @Test
  void aFrozenNodeLosesItsNameToANewcomer() throws Exception {
    try (WeftProcess frozen = grid.start("node", "--name", "sleeper")) {
      frozen.awaitReady().signal("STOP");
      try (WeftProcess second = grid.start("node", "--name", "sleeper")) {
        second.awaitReady();
        grid.run(0, "ping", "sleeper");
      }
    }
  }

  @Test
  void aTicketOfAnotherGridIsRefused(@TempDir Path home) throws Exception {
    String foreign =
        grid.ticketFrom(Authority.create(List.of(HostPortParser.parse("127.0.0.1:1"))));
    WeftProcess ping =
        grid.run(1, "ping", "solver", "--ticket", WeftProcess.ticketFile(home, foreign));
    assertEquals("", ping.out());
    assertHas(ping.err(), "another grid");
    assertLacks(ping.err(), foreign.substring(foreign.length() - 40));
  }
}
