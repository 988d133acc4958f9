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

import io.weft.Attempt;
import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectionTest extends OnOpenGrid {
  /** Gives a node a folder for segments that no other node looks in. */
  private String ownMemory() throws IOException {
    return "<shm dir='" + Files.createTempDirectory(folder, "m") + "'/>";
  }

  @Test
  void withoutSharedMemoryTheRulesFallBackToAUnixSocketAndSayWhy() throws Exception {
    Node a = grid.join("a.lyon", "<settings>", ownMemory(), "</settings>");
    grid.join("b.lyon");

    Connection connection = grid.pingOver("unix", a, "b");

    assertEquals("shm", connection.losers().getFirst().assembly());
    assertTrue(connection.losers().getFirst().reason().contains("do not share /dev/shm"));
  }

  @Test
  void theRelayCarriesWhatNothingElseCan() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, OpenGrid.LOOPBACK);
        ServerSocket takenToo =
            new ServerSocket(taken.getLocalPort(), 1, InetAddress.ofLiteral("::1"))) {
      String noPort = "<tcp ports='" + takenToo.getLocalPort() + "'/></settings>";
      String rule = "<rule use='shm tls/tcp tls/reverse tls/relay'/>";
      Node a = grid.join("a.lyon", "<settings>", noPort, rule);
      grid.join("b.oslo", "<settings>", ownMemory(), noPort);

      Connection connection = ping(a, "b.oslo");
      long relayed = grid.rendezvous.counters().relayedBytes();
      OpenGrid.echoes(connection);

      assertEquals("tls/relay", connection.assembly());
      assertTrue(grid.rendezvous.counters().relayedBytes() >= relayed + 1000);
      assertEquals(
          List.of("shm", "tls/tcp", "tls/reverse"),
          connection.losers().stream().map(Attempt::assembly).toList());
    }
  }

  @Test
  void theFirstMatchingRuleChoosesTheStack() throws Exception {
    Node a =
        grid.join(
            "a.lyon",
            "<assembly name='bulk'><lz4/><tls/><tcp/></assembly>",
            "<rule peer='*.lyon' service='files' use='bulk auto'/>",
            "<rule use='tcp'/>");
    Listener files = grid.join("b.lyon").listen("files");

    Connection connection = a.connect("b", "files");

    assertCarries(connection, files.accept());
    assertEquals("lz4/tls/tcp", connection.assembly());
    assertEquals("tcp", ping(a, "b").assembly());
  }

  @Test
  void aFailureListsEachAssemblyAndWhyItLost() throws Exception {
    Node a =
        grid.join(
            "a.lyon", "<settings>", ownMemory(), "</settings><rule use='shm tcp lz4/tls/tcp'/>");
    grid.join("b.oslo", "<rule use='tls/relay'/>");

    ConnectFailedException failure =
        assertFails(
            NO_PATH,
            () -> ping(a, "b.oslo"),
            "\n  shm: the two processes do not share",
            "\n  tcp: b.oslo says: the site file of b.oslo does not accept tcp",
            "\n  lz4/tls/tcp: b.oslo says: the site file of b.oslo does not accept lz4/tls/tcp");

    assertEquals(3, failure.attempts().size());
  }

  @Test
  void theAcceptorsOwnStackIsTakenUpIfOurRulesAcceptIt() throws Exception {
    Node a = grid.join("a.lyon");
    grid.join("b.lyon", "<rule use='lz4/tls/tcp'/>");
    Map<String, String> forced = grid.variables("c.lyon");
    forced.put("WEFT_ASSEMBLY", "tcp");
    grid.join(forced);

    assertEquals("lz4/tls/tcp", ping(a, "b").assembly());
    assertEquals("tcp", ping(a, "c").assembly());
    assertFails(NO_PATH, () -> ping(a, "c", "shm"), "it was started to use only tcp");
  }

  @Test
  void betweenSitesTlsIsDroppedOnlyIfBothSiteFilesSaySo() throws Exception {
    Node willing = grid.join("a.lyon", "<rule peer='*.oslo' use='tcp'/>");
    Node wary = grid.join("b.oslo");
    grid.join("c.oslo", "<rule peer='*.lyon' use='tcp'/>");

    assertEquals("tcp", ping(willing, "c.oslo").assembly());
    assertFails(NO_PATH, () -> ping(willing, "b.oslo"), "b.oslo says: tcp is not encrypted");
    assertFails(NO_PATH, () -> ping(wary, "a.lyon", "tcp"), "tcp is not encrypted");
    assertEquals("tls/tcp", ping(willing, "b.oslo", "tls/tcp").assembly());
  }

  @Test
  void aPeerCannotTalkUsOutOfTlsBetweenSites() throws Exception {
    Node a = grid.join("a.lyon");
    grid.join("b.oslo", "<rule use='tcp'/>");

    assertFails(NO_PATH, () -> ping(a, "b.oslo"), "\n  tcp: tcp is not encrypted");
  }

  @Test
  void aServiceIsOnlyForThePeersThatAreAllowed() throws Exception {
    Listener files =
        grid.join("store.lyon", "<allow service='files' peer='*.lyon oslo'/>").listen("files");
    Node outsider = grid.join("a.oslo");

    assertFails(
        REFUSED,
        () -> outsider.connect("store.lyon", "files"),
        "does not allow a.oslo",
        "the whole site is \"*.oslo\"");
    assertCarries(grid.join("a.lyon").connect("store", "files"), files.accept());
  }

  @ParameterizedTest
  @CsvSource({"tsl/tcp, tls", "relay, encrypt", "tls, driver", "shm:size=3, power of two"})
  void aStackThatCannotWorkIsRefusedOnJoining(String assembly, String hint) throws Exception {
    Map<String, String> variables = grid.variables("a.lyon");
    variables.put("WEFT_ASSEMBLY", assembly);

    assertSays(assertThrows(ConfigException.class, () -> grid.join(variables)), hint);
  }

  @Test
  void aMistypedInterfaceListsThoseThatExist() throws Exception {
    Map<String, String> variables = grid.variables("a.lyon");
    variables.put("WEFT_INTERFACES", "l0");

    assertSays(assertThrows(ConfigException.class, () -> grid.join(variables)), "\"l0\"", "lo");
  }
}
