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

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.it.WeftProcess;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SitePolicyTest {
  private static final String OFF_THE_HOST = "<forbid component='shm unix'/>";

  private Path folder;
  private OpenGrid grid;
  private Node free;

  @BeforeAll
  void startGrid(@TempDir Path temporary) throws IOException {
    folder = temporary;
    grid = new OpenGrid(folder);
    free = grid.join("free.lyon");
  }

  @AfterAll
  void stopGrid() {
    grid.close();
  }

  private Path writePolicy(String node, String elements) throws IOException {
    return Files.writeString(folder.resolve(node + ".xml"), "<site>" + elements + "</site>");
  }

  private Node bound(String name, String policy, String... siteFile) throws IOException {
    Map<String, String> variables = grid.variables(name, siteFile);
    variables.put("WEFT_POLICY", writePolicy(name, policy).toString());
    return grid.join(variables);
  }

  @Test
  void forbiddenAndClearStacksCarryNothingInEitherDirection() throws IOException {
    Node node =
        bound(
            "a.lyon",
            OFF_THE_HOST + "<require encryption='true'/>",
            "<rule use='shm tcp lz4/tls/tcp'/>");

    Connection out = ping(node, "free");
    assertEquals("lz4/tls/tcp", out.assembly());
    assertTrue(out.controlAssembly().startsWith("tls/"), out.controlAssembly());
    assertEquals(
        Optional.of("the site policy of a.lyon forbids shm"),
        node.explain("free", Node.PING_SERVICE).candidates().getFirst().failure());
    assertFails(NO_PATH, () -> ping(node, "free", "tcp"), "a.lyon requires encryption");
    assertFails(NO_PATH, () -> ping(free, "a", "tcp"), "a.lyon requires encryption");
    assertFails(NO_PATH, () -> ping(free, "a", "shm"), "a.lyon forbids shm");
  }

  @Test
  void aSiteThatForbidsDirectLinksIsReachedThroughTheRelay() throws IOException {
    Node node = bound("b.paris", OFF_THE_HOST + "<forbid component='tcp reverse splice'/>");

    assertEquals("mux/resume/tls/relay", ping(free, "b.paris").assembly());
    assertEquals("mux/resume/tls/relay", ping(node, "free.lyon").assembly());
  }

  @Test
  void otherPeersAndServicesAreRefusedInEitherDirection() throws IOException {
    Node node = bound("c.paris", "<limit peer='free.lyon' service='files'/>");
    Node other = grid.join("other.lyon");
    grid.own(free.listen("web"));

    assertFails(REFUSED, () -> ping(other, "c.paris"), "does not allow the peer other.lyon");
    assertFails(REFUSED, () -> ping(node, "other.lyon"), "does not allow the peer other.lyon");
    assertFails(REFUSED, () -> node.connect("free.lyon", "web"), "not allow the service \"web\"");
    assertSays(assertThrows(ConfigException.class, () -> node.listen("web")), "site policy");
    Listener files = node.listen("files");
    assertCarries(free.connect("c.paris", "files"), files.accept());
  }

  @Test
  void noNodeStartsUnderAMalformedPolicy() {
    assertSays(
        assertThrows(ConfigException.class, () -> bound("g.lyon", "<forbid")),
        "g.lyon.xml:1: bad XML");
  }

  @Test
  void aNodeListensInThePolicysPorts() throws IOException {
    try (Socket taken = new Socket()) {
      taken.bind(null); // It holds the port on every address, and does not listen.
      int port = taken.getLocalPort();
      bound("d.lyon", "<settings><tcp ports='" + port + "'/></settings>");

      assertFails(NO_PATH, () -> ping(free, "d", "tls/tcp"), "any port of " + port + "-" + port);
    }
  }

  @Test
  void anEditEndsWhatItRulesOutAndMovesAStreamOffAForbiddenPath() throws Exception {
    Node node = bound("e.paris", OFF_THE_HOST);
    Listener doomed = node.listen("doomed");
    Listener kept = node.listen("kept");
    // The shared link is opened for the service that will be ruled out.
    Connection doomedOut = free.connect("e.paris", "doomed");
    Connection doomedIn = doomed.accept();
    Connection keptOut = free.connect("e.paris", "kept");
    Connection keptIn = kept.accept();
    Connection direct = ping(free, "e.paris", "tls/tcp");

    writePolicy(
        "e.paris",
        OFF_THE_HOST + "<limit service='kept'/><forbid component='tcp reverse splice'/>");

    assertSays(
        assertThrows(IOException.class, () -> doomedIn.inputStream().read()),
        "does not allow the service");
    assertThrows(IOException.class, () -> doomedOut.inputStream().read());
    assertThrows(IOException.class, () -> direct.inputStream().read());
    OnSshd.await("a move to the relay", () -> keptOut.assembly().equals("mux/resume/tls/relay"));
    assertCarries(keptOut, keptIn);
    assertFails(REFUSED, () -> free.connect("e.paris", "doomed"), "does not allow the service");
  }

  /** The child has a mount namespace of its own, in which /etc has one folder more. */
  private WeftProcess underSystemPolicy(Path layer, Map<String, String> variables, String... args)
      throws IOException {
    ProcessBuilder builder = WeftProcess.command(variables, args);
    String mount = "mount -n -t overlay -o \"lowerdir=$0:/etc\" overlay /etc && exec \"$@\"";
    builder.command().addAll(0, List.of("unshare", "-rm", "sh", "-c", mount, layer.toString()));
    return grid.own(new WeftProcess(builder));
  }

  @Test
  @Timeout(300)
  void theHostsPolicyBindsServerAndNodeAndANodeOutlivesABadEdit() throws Exception {
    Path layer = folder.resolve("etc");
    Path system = Files.createDirectories(layer.resolve("weft")).resolve("site.xml");
    Files.writeString(system, "<site><forbid component='rely'/></site>");
    Map<String, String> variables = grid.variables("f.lyon", "");
    Path own = Path.of(variables.get("WEFT_SITE_FILE"));
    String ticket = WeftProcess.ticketFile(layer, grid.authority.rendezvousTicket().encode());

    underSystemPolicy(layer, Map.of(), "rendezvous", "--ticket", ticket, "--listen", "127.0.0.1:0")
        .assertExit(2)
        .awaitErr("/etc/weft/site.xml:1: unknown component \"rely\"");

    Files.writeString(system, "<site><forbid component='lz4'/></site>");
    Files.writeString(own, "<site><allow service='*' peer='nobody'/></site>");
    WeftProcess node = underSystemPolicy(layer, variables, "node").awaitReady();
    Files.writeString(own, "<site><alow/></site>");
    node.awaitErr("unknown element <alow>.*keeps the rules");
    assertFails(REFUSED, () -> ping(free, "f"), "does not allow free.lyon");
    Files.writeString(own, "<site/>");
    node.awaitErr("f.lyon has reloaded");
    ping(free, "f");
    assertFails(NO_PATH, () -> ping(free, "f", "lz4/tls/tcp"), "f.lyon forbids lz4");
  }
}
