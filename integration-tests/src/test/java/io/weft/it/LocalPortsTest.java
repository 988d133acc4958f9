package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.authority.Authority;
import io.weft.trust.HostPortParser;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A second Unix user calls the loopback ports of commands that root runs. */
@NeedsRoot
class LocalPortsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  @AutoClose private final CommandGrid grid = new CommandGrid();

  @AutoClose
  private final Node web =
      new NodeBuilder(Map.of()).ticket(grid.ticket).name("web").interfaces("lo").join();

  private final Listener service = web.listen("80");
  @TempDir Path folder;

  LocalPortsTest() throws Exception {}

  private static WeftProcess asAnotherUser(String... command) throws Exception {
    List<String> words =
        new ArrayList<>(List.of("setpriv", "--reuid=4711", "--regid=4711", "--clear-groups"));
    words.addAll(List.of(command));
    ProcessBuilder builder = WeftProcess.program(Map.of(), words);
    builder.environment().keySet().removeIf(name -> name.matches("(?i).*_proxy"));
    try (WeftProcess process = new WeftProcess(builder)) {
      process.endInput().awaitExit();
      return process;
    }
  }

  private static String port(WeftProcess command) throws Exception {
    return command.awaitReady().awaitOut("([0-9]+)\n").group(1);
  }

  private String audit() {
    return "--audit=" + folder.resolve("audit");
  }

  private void assertRefusalRecorded(WeftProcess command) throws Exception {
    command.awaitErr("refused a client: .* has uid 4711; .*--shared");
    assertHas(Files.readString(folder.resolve("audit")), "\"refuse\"", "\"uid\":4711", "--shared");
  }

  private void assertReceived(String text) throws Exception {
    try (Connection connection = service.accept(TIMEOUT)) {
      assertEquals(
          text, new String(connection.inputStream().readAllBytes(), StandardCharsets.UTF_8));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "::1"})
  void aForwardServesOnlyItsOwnUser(String host) throws Exception {
    String listen = host.contains(":") ? "[" + host + "]:0" : "0";
    try (WeftProcess forward = grid.start("forward", listen, "web:80", audit())) {
      String port = port(forward);
      String socket = "/dev/tcp/" + host + "/" + port;
      asAnotherUser("bash", "-c", "exec 3<>$0 && cat <&3", socket).assertExit(1);
      assertRefusalRecorded(forward);
      asAnotherUser("bash", "-c", "echo written and closed >$0", socket);

      try (Socket own = new Socket(InetAddress.ofLiteral(host), Integer.parseInt(port))) {
        own.getOutputStream().write('m');
        own.shutdownOutput();
        assertReceived("m");
      }
    }
  }

  @Test
  void aSharedForwardServesEveryUser() throws Exception {
    try (WeftProcess forward = grid.start("forward", "0", "web:80", "--shared")) {
      asAnotherUser("bash", "-c", "printf theirs >/dev/tcp/127.0.0.1/$0", port(forward));
      assertReceived("theirs");
    }
  }

  @Test
  void aProxyTellsAnotherUserThatItIsNotAllowed() throws Exception {
    try (WeftProcess proxy = grid.start("proxy", "0", audit())) {
      String via = "socks5h://127.0.0.1:" + port(proxy);
      WeftProcess curl = asAnotherUser("curl", "-qsS", "-m20", "-x", via, "http://web.lyon.weft/");
      assertNotEquals(0, curl.awaitExit());
      assertHas(curl.err(), "SOCKS5", "(2)");
      assertRefusalRecorded(proxy);
    }
  }

  private static String health(WeftProcess command, String... options) throws Exception {
    List<String> curl = new ArrayList<>(List.of("curl", "-qsS", "-w%{http_code}"));
    curl.addAll(List.of(options));
    curl.add(command.awaitErr("the status page is at (\\S+)\n").group(1) + "health");
    return asAnotherUser(curl.toArray(String[]::new)).out();
  }

  @ParameterizedTest
  @ValueSource(strings = {"node", "rendezvous"})
  void aStatusPageNamesTheOptionToAnotherUser(String command) throws Exception {
    List<String> args = new ArrayList<>(List.of(command, "--http=0", audit()));
    if (command.equals("rendezvous")) {
      String ticket =
          Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")))
              .rendezvousTicket()
              .encode();
      args.add("--ticket=" + WeftProcess.ticketFile(folder, ticket));
      args.addAll(List.of("--listen=127.0.0.1:0", "--state=" + folder.resolve("state")));
    }
    try (WeftProcess server = grid.start(args.toArray(String[]::new))) {
      assertHas(health(server), "--shared", "403");
      assertRefusalRecorded(server);
      assertHas(server.fetch("health"), "\"ok\":true");
    }
  }

  @Test
  void theOptionOrATokenSharesAStatusPage() throws Exception {
    String token = "0123456789abcdef";
    Map<String, String> withToken = Map.of("WEFT_TICKET", grid.ticket, "WEFT_HTTP_TOKEN", token);
    try (WeftProcess shared = grid.start("node", "--http=0", "--shared");
        WeftProcess guarded = WeftProcess.start(withToken, "node", "--http=0")) {
      assertHas(health(shared), "\"ok\":true");
      assertHas(health(guarded, "--oauth2-bearer", token), "\"ok\":true");
    }
  }

  @Test
  void whereTheSystemCannotTellThePortServesAndSaysSo() throws Exception {
    ProcessBuilder elsewhere = WeftProcess.command(grid.variables, "forward", "0", "web:80");
    elsewhere.command().add(1, "-Dos.arch=riscv64");
    try (WeftProcess forward = new WeftProcess(elsewhere)) {
      asAnotherUser("bash", "-c", "printf theirs >/dev/tcp/127.0.0.1/$0", port(forward));
      assertReceived("theirs");
      assertHas(forward.err(), "cannot tell which user", "every user of this host is served");
    }
  }
}
