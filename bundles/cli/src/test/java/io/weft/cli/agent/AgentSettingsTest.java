package io.weft.cli.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Grid;
import io.weft.NodeBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A command uses an agent only if joining would give it the same identity and rules. */
class AgentSettingsTest extends AgentFixture {
  private static final String RULES =
      "<site><allow service='web' peer='${FRIENDS}'/><agent><receive dir='${INBOX}'/></agent></site>";

  private final Map<String, String> variables = new HashMap<>();
  private Path site;

  @BeforeEach
  void start() throws IOException {
    site = Files.createDirectories(files.resolve(".config/weft")).resolve("site.xml");
    Files.writeString(site, RULES);
    save(site.resolveSibling("ticket"), grid.ticket(Grid.SITE));
    variables.putAll(
        Map.of("HOME", files.toString(), "WEFT_INTERFACES", "lo", "FRIENDS", "*.oslo"));
    startAgent(new NodeBuilder(variables).name("laptop"));
  }

  private static Path save(Path file, String ticket) throws IOException {
    Files.writeString(file, ticket);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
  }

  /** Returns why a command with one more variable may not use the agent, or "". */
  private String refusal(String variable, Object value) {
    Map<String, String> all = new HashMap<>(variables);
    all.put(variable, value.toString());
    return refusal(all, false);
  }

  private String refusal(Map<String, String> all, boolean onlyGiven) {
    try {
      AgentConnector.greet(folder, new NodeBuilder(all).config(), onlyGiven);
      return "";
    } catch (IOException e) {
      return e.getMessage();
    }
  }

  @Test
  void otherSpellingsOfTheSameSettingsMatch() throws IOException {
    assertEquals("", refusal(variables, false));
    assertEquals("", refusal("WEFT_NAME", "laptop.local"));
    assertEquals("", refusal("WEFT_TICKET", grid.ticket(Grid.SITE)));
    assertEquals("", refusal("WEFT_TICKET", save(files.resolve("copy"), grid.ticket(Grid.SITE))));
    assertEquals("", refusal("WEFT_SITE_FILE", Path.of("").toAbsolutePath().relativize(site)));
    assertEquals("", refusal("WEFT_WAIT", "1m"));
    assertEquals("", refusal("INBOX", "/elsewhere"));
  }

  @Test
  void eachDifferenceIsNamed() throws IOException {
    String narrower = new NodeBuilder(variables).deriveTicket("lap*", Duration.ofHours(1));
    Path other = Files.writeString(files.resolve("other.xml"), "<site/>");

    assertEquals("it has another ticket", refusal("WEFT_TICKET", narrower));
    assertEquals("it has another ticket", refusal("WEFT_TICKET", grid.ticket("lyon")));
    assertEquals("it has another ticket", refusal("WEFT_TICKET", "/dev/stdin"));
    assertEquals("it has another name", refusal("WEFT_NAME", "desk"));
    assertEquals("it has another site file", refusal("WEFT_SITE_FILE", other));
    assertEquals("it has another site file", refusal("WEFT_SITE_FILE", "none"));
    assertEquals("it has another policy", refusal("WEFT_POLICY", other));
    assertEquals("it has another audit log", refusal("WEFT_AUDIT", "audit.log"));
    assertEquals("it has another plug-in folder", refusal("WEFT_PLUGINS", files));
    assertEquals("it has another set of interfaces", refusal("WEFT_INTERFACES", ""));
    assertEquals("it has another assembly", refusal("WEFT_ASSEMBLY", "tls/tcp"));
    assertEquals("it has another value of FRIENDS", refusal("FRIENDS", "*.*"));
    assertEquals("it has another value of WEFT_SSH", refusal("WEFT_SSH", "login"));
    assertEquals("it has another value of https_proxy", refusal("https_proxy", "gate:3128"));
  }

  @Test
  void aTicketFileThatTheAgentHasNotAcceptedDoesNotMatch() throws IOException {
    save(site.resolveSibling("ticket"), grid.ticket("lyon"));

    assertEquals("it has another ticket", refusal(variables, false));
  }

  @Test
  void anEditMatchesOnlyIfItIsInForce() throws IOException {
    Files.writeString(site, "<site><rul/></site>");
    assertTrue(refusal(variables, false).startsWith("it has kept older rules: " + site + ":1"));

    Files.writeString(site, "<site><settings><tcp ports='20000-30000'/></settings></site>");
    assertTrue(refusal(variables, false).contains("<settings>"));

    Files.writeString(site, "<site><forbid component='relay'/></site>");
    assertEquals("", refusal(variables, false));
  }

  @Test
  void underRunOnlyWhatTheCommandSetsIsCompared() {
    assertEquals("", refusal(Map.of("HOME", "/elsewhere"), true));
    assertEquals("it has another name", refusal(Map.of("WEFT_NAME", "desk"), true));
    assertEquals(
        "it has another ticket", refusal(Map.of("WEFT_TICKET", grid.ticket("lyon")), true));
  }
}
