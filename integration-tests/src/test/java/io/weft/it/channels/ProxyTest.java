package io.weft.it.channels;

import static io.weft.it.channels.LoopbackProxy.PASSWORD;
import static io.weft.it.channels.LoopbackProxy.USER;
import static io.weft.it.channels.OpenGrid.assertSays;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.it.WeftProcess;
import io.weft.it.channels.LoopbackProxy.Kind;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** One node behind Dante or tinyproxy, and one that is not. */
class ProxyTest extends OnOpenGrid {
  private static final String LOGIN = "user='" + USER + "' password='" + PASSWORD + "'";

  private int rendezvousPort() {
    return grid.rendezvous.address().getPort();
  }

  private LoopbackProxy strict(Kind kind, int onlyPort) throws IOException {
    assumeTrue(kind != Kind.DANTE || "root".equals(System.getProperty("user.name")));
    return grid.own(LoopbackProxy.strict(kind, folder, onlyPort));
  }

  private static String hop(LoopbackProxy proxy) {
    return proxy.kind().title + " at " + proxy.address();
  }

  private IOException refusal(String siteFile) {
    return assertThrows(IOException.class, () -> grid.join("in.a", siteFile));
  }

  @ParameterizedTest
  @CsvSource({"DANTE, socks", "DANTE, relay", "TINYPROXY, http-proxy", "TINYPROXY, relay"})
  void aReplyFollowsAHalfCloseWhicheverEndIsBehindIt(Kind kind, String driver) throws Exception {
    LoopbackProxy proxy = grid.own(LoopbackProxy.open(kind, folder));
    int port = ReservedPorts.next();
    Node inside = grid.join("in.a", proxy.settings(""));
    Node outside = grid.join("out.b", "<settings><tcp ports='" + port + "'/></settings>");

    askAndAnswer(inside, outside, "tls/" + driver);
    askAndAnswer(outside, inside, "tls/" + driver);

    proxy.awaitTunnelTo(rendezvousPort());
    if (!driver.equals("relay")) {
      proxy.awaitTunnelTo(port);
    }
    assertEquals(driver.equals("relay"), grid.rendezvous.counters().relayedBytes() > 0);
  }

  /** The end that answers closes at once. */
  private static void askAndAnswer(Node from, Node to, String assembly) throws Exception {
    byte[] bytes = new byte[3 << 20];
    new Random(1).nextBytes(bytes);
    try (Listener listener = to.listen("echo");
        Connection out =
            from.connect(to.name(), "echo", ConnectOptions.DEFAULTS.withAssembly(assembly))) {
      FutureTask<Integer> echo =
          new FutureTask<>(
              () -> {
                try (Connection in = listener.accept()) {
                  return in.write(ByteBuffer.wrap(in.inputStream().readAllBytes()));
                }
              });
      Thread.startVirtualThread(echo);
      out.write(ByteBuffer.wrap(bytes));
      out.shutdownOutput();
      assertArrayEquals(bytes, out.inputStream().readAllBytes());
      assertEquals(bytes.length, echo.get());
      assertEquals(assembly, out.assembly());
    }
  }

  @ParameterizedTest
  @CsvSource({"DANTE, socks", "DANTE, relay", "TINYPROXY, http-proxy", "TINYPROXY, relay"})
  void aCloseDeliversThoughThePeersBytesAreOnTheirWay(Kind kind, String driver) throws Exception {
    LoopbackProxy proxy = grid.own(LoopbackProxy.open(kind, folder));
    Node inside = grid.join("in.a", proxy.settings(""));
    Listener listener = grid.join("out.b").listen("sink");
    ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly("tls/" + driver);

    for (int round = 0; round < 12; round++) {
      Connection out = inside.connect("out.b", "sink", options);
      Connection in = listener.accept();
      int size = round % 4 < 2 ? 30_000 : 100_000;
      Connection closer = round % 2 == 0 ? out : in;
      try (Connection talker = round % 2 == 0 ? in : out) {
        talker.write(ByteBuffer.allocate(50_000));
        closer.write(ByteBuffer.allocate(size));
        closer.close();
        assertEquals(size, talker.inputStream().readAllBytes().length);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aPasswordComesFromAVariableOrFromTheAddress(Kind kind) throws Exception {
    LoopbackProxy proxy = strict(kind, rendezvousPort());
    InetSocketAddress named = InetSocketAddress.createUnresolved("localhost", rendezvousPort());
    Map<String, String> variables =
        grid.variables("in.a", named, proxy.settings("user='" + USER + "' password='${SECRET}'"));
    variables.put("SECRET", PASSWORD);

    grid.join(variables);
    grid.join(
        "two.a",
        proxy.settings("").replace("proxy='", "proxy='" + kind.scheme + "://alice:open%2Dsesame@"));

    proxy.awaitTunnelTo(rendezvousPort());
  }

  @ParameterizedTest
  @EnumSource
  void aWrongOrMissingPasswordNamesTheHopAndTheFix(Kind kind) throws Exception {
    LoopbackProxy proxy = strict(kind, rendezvousPort());

    Map<String, String> variables =
        grid.variables("in.a", proxy.settings("user='alice' password='hunter2'"));
    variables.put("WEFT_WAIT", "1h"); // Trying again and again could lock the account.

    IOException wrong = assertThrows(ConfigException.class, () -> grid.join(variables));

    assertSays(wrong, hop(proxy), "refused the user or the password; correct them");
    assertFalse(wrong.getMessage().contains("hunter2"));
    assertSays(refusal(proxy.settings("")), hop(proxy), "wants a password; give one");
  }

  @Test
  void aDemandForALoginThatWasNotSentDoesNotShutTheProxy() throws Exception {
    LoopbackProxy proxy = strict(Kind.TINYPROXY, rendezvousPort());
    Node inside = grid.join("in.a", proxy.settings(""), "<bootstrap><tls/><tcp/></bootstrap>");
    grid.join("out.b");
    Executable dial = () -> OpenGrid.ping(inside, "out.b", "tls/http-proxy");
    assertSays(assertThrows(IOException.class, dial), "wants a password");

    proxy.close();

    assertSays(assertThrows(IOException.class, dial), hop(proxy), "cannot be reached");
  }

  @Test
  void aRunningNodeDoesNotRepeatARefusedLogin() throws Exception {
    LoopbackProxy proxy = strict(Kind.TINYPROXY, rendezvousPort());
    Node inside =
        grid.join(
            "in.a",
            proxy.settings("user='alice' password='hunter2'"),
            "<bootstrap><tls/><tcp/></bootstrap>");
    grid.join("out.b");
    Executable dial = () -> OpenGrid.ping(inside, "out.b", "tls/http-proxy");
    assertSays(assertThrows(IOException.class, dial), "refused the user or the password");

    proxy.close(); // A dial would now fail for another reason.

    assertSays(assertThrows(IOException.class, dial), "refused the user or the password");
  }

  @ParameterizedTest
  @EnumSource
  void bothEndsLearnOfARefusedPortAndNeitherOfThePassword(Kind kind) throws Exception {
    LoopbackProxy proxy = strict(kind, rendezvousPort());
    Node inside = grid.join("in.a", proxy.settings(LOGIN));
    Node outside = grid.join("out.b");

    for (Node from : new Node[] {inside, outside}) {
      String to = from.equals(inside) ? "out.b" : "in.a";
      IOException refused =
          assertThrows(IOException.class, () -> OpenGrid.ping(from, to, "tls/" + kind.driver));
      assertSays(refused, hop(proxy), "has rules against 127.0.0.1:", "ask its administrator");
      assertFalse(refused.getMessage().contains(PASSWORD));
      OpenGrid.ping(from, to, "tls/relay");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aDeadDestinationIsToldFromADeadProxy(Kind kind) throws Exception {
    LoopbackProxy proxy = grid.own(LoopbackProxy.open(kind, folder));
    grid.rendezvous.close();

    assertSays(refusal(proxy.settings("")), hop(proxy), "could not connect to 127.0.0.1:");
    proxy.close();
    assertSays(
        refusal(proxy.settings("")), hop(proxy) + " cannot be reached", "check that it runs");
  }

  @Test
  void checkShowsNoPassword() throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("site.xml"),
            "<site><settings><socks proxy='me:hunter2@gateway:1' password='hunter2'/></settings></site>");

    String shown = WeftProcess.run(0, Map.of(), "check", "--verbose", file.toString()).toString();

    assertTrue(shown.contains("proxy=***@gateway:1") && shown.contains("password=***"), shown);
    assertFalse(shown.contains("hunter2"), shown);
  }

  @Test
  void theMachinesProxyIsKeptFromLoopbackEvenIfItIsBad() throws Exception {
    Map<String, String> variables = grid.variables("in.a");
    variables.put("https_proxy", "ftp://me:hunter2@gateway");
    Node node = grid.join(variables);
    grid.join("out.b");

    OpenGrid.ping(node, "out.b", "tls/relay");
    assertSays(
        assertThrows(IOException.class, () -> OpenGrid.ping(node, "out.b", "tls/http-proxy")),
        "is not for the HTTP proxy, by no_proxy");
  }

  @ParameterizedTest
  @EnumSource
  void aBadValueIsReportedWithoutItsPassword(Kind kind) {
    String message =
        refusal(
                "<settings><%s proxy='ftp://me:hunter2@gateway:1'/></settings>"
                    .formatted(kind.driver))
            .getMessage();

    assertSays(
        new IOException(message), "bad value \"ftp://***@gateway:1\" for proxy", "HOST:PORT");
  }
}
