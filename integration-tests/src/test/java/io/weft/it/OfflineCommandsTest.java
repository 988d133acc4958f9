package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertJson;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.trust.Ticket;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands that need no running grid, and the errors that all share. */
class OfflineCommandsTest {
  @TempDir Path folder;

  private static WeftProcess run(int status, String... args) throws Exception {
    return WeftProcess.run(status, Map.of(), args);
  }

  @Test
  void helpIsAResultButAMissingCommandIsAnError() throws Exception {
    assertHas(run(0, "--help").out(), "Commands:", "rendezvous", "Examples:");
    assertHas(run(0, "help", "ping").out(), "Usage: weft ping", "--assembly");
    WeftProcess bare = run(2);
    assertEquals("", bare.out());
    assertHas(bare.err(), "Commands:");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pnig a                  | (did you mean \"ping\"?): expected one of demo",
        "--ticket x ping a       | after the command, as in: weft ping --ticket ...",
        "ping a --tiket x        | --ticket",
        "ping a.b.c.d            | expected NAME.SITE",
        "ping a --wait soon      | as in 30s",
        "ping a --assembly tls// | component name",
        "ping a --ticket missing | missing",
        "connect solver          | NODE:SERVICE",
        "forward 8080 solver     | NODE:SERVICE",
        "expose web web.sock     | unix:",
        "perf a --time 2h        | 60s",
        "rendezvous --ticket x --listen :0 --limit nodes=0 | a whole number from 1 to",
        "demo missing.bin        | no such file"
      })
  void wrongUsageExitsWithTwoAndNamesTheFix(String line, String advice) throws Exception {
    WeftProcess process = run(2, line.split(" "));
    assertEquals("", process.out());
    assertHas(process.err(), "weft: ", advice);
    assertLacks(process.err(), "Exception");
  }

  @Test
  void aWaitThatRunsOutSaysHowLongItWasAndNamesTheAddressOnce() throws Exception {
    String grid = folder.resolve("grid").toString();
    run(0, "init", grid, "--rendezvous", "127.0.0.1:1");
    Map<String, String> ticket = Map.of("WEFT_TICKET", run(0, "invite", "a", "--grid", grid).out());

    assertHas(
        WeftProcess.run(1, ticket, "nodes", "--wait=200ms").err(),
        "gave up after waiting 0.2 s: cannot reach the rendezvous at 127.0.0.1:1: Connection refused.");
  }

  @Test
  void aPluginFolderThatOthersCanWriteIsShownAsRefused() throws Exception {
    Path open = Files.createDirectory(folder.resolve("open"));
    Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertHas(run(0, "components", "--plugins=" + open).out(), open + " is refused", "chmod go-w");
    assertHas(run(1, "doctor", "--plugins=" + open).out(), open + " is refused");
  }

  @Test
  void verboseShowsTheStackTrace() throws Exception {
    assertHas(run(2, "--verbose", "connect", "solver").err(), "at io.weft.cli.");
  }

  @Test
  void initInviteAndRendezvousMakeAGridThatNodesJoin() throws Exception {
    String grid = folder.resolve("my grid").toString();
    String advice = run(0, "init", grid, "--rendezvous", "127.0.0.1:1").err();
    assertHas(advice, "'" + grid + "'");
    assertHas(advice, " --listen 127.0.0.1:1\n");
    assertHas(run(2, "init", grid, "--rendezvous", "127.0.0.1:1").err(), grid);
    assertEquals("*\n", Files.readString(Path.of(grid, ".gitignore")));
    String own = grid + "/rendezvous.ticket";
    Path audit = folder.resolve("audit");
    try (WeftProcess server =
        WeftProcess.start(
            Map.of(),
            "rendezvous",
            "--ticket",
            own,
            "--listen",
            ":0",
            "--json",
            "--http=0",
            "--audit=" + audit)) {
      String address = server.awaitErr("is ready on (127\\.0\\.0\\.1:[0-9]+)\n").group(1);
      server.awaitOut("\n");
      assertJson("{'address':'" + address + "','port':#}", server.out());

      Path ticket = folder.resolve("lyon.ticket");
      ProcessBuilder invite =
          WeftProcess.command(Map.of(), "invite", "lyon", "--grid", grid, "--rendezvous", address);
      try (WeftProcess process = new WeftProcess(invite.redirectOutput(ticket.toFile()))) {
        process.assertExit(0);
      }
      assertEquals(
          "rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(ticket)));
      Instant expires = Ticket.load(ticket.toString()).credential().expires();
      assertEquals(365, Duration.between(Instant.now(), expires).plusHours(1).toDays());

      assertHas(run(0, "nodes", "--ticket", ticket.toString()).err(), "no other node");
      assertHas(Files.readString(audit), "\"event\":\"join\"");
      assertHas(server.fetch("metrics"), "weft_grid_servers 1");
      assertHas(run(2, "nodes", "--ticket", own).err(), "rendezvous");
      assertHas(run(1, "rendezvous", "--ticket", own, "--listen", address).err(), address);
    }
  }

  @Test
  void inviteReportsInJsonAndFailsIfTheTicketCannotBeWritten() throws Exception {
    String grid = folder.resolve("grid").toString();
    assertJson(
        "{'grid':'~','ticket':'~rendezvous.ticket','rendezvous':['127.0.0.1:1','127.0.0.1:2']}",
        run(0, "init", grid, "--rendezvous", "127.0.0.1:1,127.0.0.1:2", "--json").out());
    assertJson(
        "{'ticket':'~','id':'~','site':'lyon','names':'job-*','expires':'~Z'}",
        run(0, "invite", "lyon", "--grid", grid, "--names", "job-*", "--json").out());
    ProcessBuilder invite = WeftProcess.command(Map.of(), "invite", "lyon", "--grid", grid);
    try (WeftProcess process = new WeftProcess(invite.redirectOutput(new File("/dev/full")))) {
      assertHas(process.assertExit(1).err(), "cannot write to standard output");
    }
  }

  @Test
  void componentsDescribesEachOneAndEachBadPlugin() throws Exception {
    Files.writeString(folder.resolve("broken.jar"), "not a jar");
    String text = run(0, "components", "--plugins", folder.toString()).out();
    assertHas(text, "shm (driver)", "tls (filter)", "encrypts", "ports", "problem: ", "broken.jar");
    String json = run(0, "components", "--json").out();
    assertTrue(json.lines().allMatch(line -> line.startsWith("{\"name\":")), json);
    assertHas(json, "{\"name\":\"relay\",\"kind\":\"driver\"", "\"needs-encryption\"");
  }

  @Test
  void checkPassesAGoodFileAndLocatesAMistake() throws Exception {
    Path file = folder.resolve("site.xml");
    Files.writeString(file, "<site><rule use='auto'/><rule peer='*.lyon' use='tls/tcp'/></site>");
    WeftProcess good = run(0, "check", file.toString());
    assertEquals(file + ": ok\n", good.out());
    assertHas(good.err(), "site.xml: warning: the rule for service * with *.lyon never applies");
    Files.writeString(file, "<site>\n<rule peer='*.lyon' use='tls/tpc'/>\n</site>");
    WeftProcess bad = run(2, "check", file.toString(), "--json");
    assertHas(bad.err(), "site.xml:2", "tpc");
    assertJson("{'file':'~site.xml','ok':false,'errors':['~tpc~'],'warnings':[]}", bad.out());
  }
}
