package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Who decides that a link inside a site has no encryption. */
class PlainStacksTest extends OnOpenGrid {
  /** Returns the variables of a node as a user would start it. */
  private Map<String, String> ordinary(String name, String... siteFile) throws IOException {
    Map<String, String> variables = grid.variables(name, siteFile);
    variables.remove("WEFT_PLAIN_ON_HOST");
    return variables;
  }

  @Test
  void aCallerAloneCannotDropTls() throws Exception {
    Node a = grid.join(ordinary("a.lyon"));
    grid.join(ordinary("b.lyon"));

    for (String stack : new String[] {"tcp", "reverse", "lz4/tcp", "mux/resume/tcp"}) {
      assertFails(
          NO_PATH,
          () -> ping(a, "b", stack),
          "is not encrypted",
          "start it with --assembly " + stack);
    }
    assertEquals("lz4/tls/tcp", ping(a, "b", "lz4/tls/tcp").assembly());
  }

  @Test
  void aCallersRulesFallBackToTlsOnBothChannels() throws Exception {
    Node a =
        grid.join(
            ordinary(
                "a.lyon", "<rule use='tcp tls/tcp'/><rule channel='control' use='tcp tls/tcp'/>"));
    grid.join(ordinary("b.lyon"));

    Connection connection = ping(a, "b");

    assertEquals("tls/tcp", connection.assembly());
    assertEquals("tls/tcp", connection.settled().get().controlAssembly());
  }

  @Test
  void theAcceptorsOwnAssemblyPermitsIt() throws Exception {
    Map<String, String> variables = ordinary("b.lyon");
    variables.put("WEFT_ASSEMBLY", "tcp");
    grid.join(variables);

    assertEquals("tcp", ping(grid.join(ordinary("a.lyon")), "b", "tcp").assembly());
  }

  @Test
  void theAcceptorsRulePermitsItUntilThatIsRemoved() throws Exception {
    Map<String, String> variables = ordinary("b.lyon", "<rule peer='?*' use='tcp auto'/>");
    grid.join(variables);
    Connection connection = ping(grid.join(ordinary("a.lyon")), "b", "tcp");
    connection.setReadTimeout(Duration.ofSeconds(30));

    Files.writeString(Path.of(variables.get("WEFT_SITE_FILE")), "<site/>");

    IOException broken = assertThrows(IOException.class, () -> connection.inputStream().read());
    assertFalse(broken instanceof SocketTimeoutException, broken::toString);
    assertFails(NO_PATH, () -> ping(grid.join(ordinary("c.lyon")), "b", "tcp"), "not encrypted");
  }

  @Test
  void aLocalGridsNodesAcceptIt() throws Exception {
    try (Grid local = Weft.localGrid()) {
      local.join("b");
      ConnectOptions plain = ConnectOptions.DEFAULTS.withAssembly("lz4/tcp");

      try (Connection connection = local.join("a").connect("b", Node.PING_SERVICE, plain)) {
        assertEquals("lz4/tcp", OpenGrid.echoes(connection).assembly());
      }
    }
  }
}
