package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft up}, {@code status} and {@code down}, and the commands that use the agent. */
class AgentCommandsTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
  private static final String FORWARD = "<forward listen='127.0.0.1:0' to='server:data'/>";

  private static CommandGrid grid;
  private static Node server;

  private final Map<String, String> variables = new HashMap<>();
  private Path home;
  private Path site;
  private Listener data;

  @BeforeAll
  static void startGrid() throws IOException {
    grid = new CommandGrid();
    Map<String, String> own = WeftProcess.command(grid.variables).environment();
    server = new NodeBuilder(own).name("server").join();
  }

  @AfterAll
  static void stopGrid() throws IOException {
    server.close();
    grid.close();
  }

  @BeforeEach
  void makeHome(@TempDir Path folder) throws IOException {
    home = folder;
    site = Files.createDirectories(home.resolve("config/weft")).resolve("site.xml");
    variables.putAll(grid.variables);
    variables.put("XDG_CONFIG_HOME", home.resolve("config").toString());
    variables.put("XDG_STATE_HOME", home.resolve("state").toString());
    data = server.listen("data");
  }

  /** The log names each agent that this test has started. */
  @AfterEach
  void killAgents() throws IOException {
    data.close();
    if (Files.exists(home.resolve("state/weft"))) {
      Pattern.compile("has started, as process (\\d+)")
          .matcher(log())
          .results()
          .flatMap(found -> ProcessHandle.of(Long.parseLong(found.group(1))).stream())
          .forEach(ProcessHandle::destroy);
    }
  }

  private String log() throws IOException {
    try (Stream<Path> files = Files.list(home.resolve("state/weft"))) {
      Optional<Path> log = files.filter(file -> file.toString().endsWith(".log")).findAny();
      return log.isPresent() ? Files.readString(log.get()) : "";
    }
  }

  private WeftProcess weft(int status, String... args) throws Exception {
    return WeftProcess.run(status, variables, args);
  }

  private void edit(String elements) throws IOException {
    Path draft = Files.writeString(home.resolve("draft"), "<site>\n" + elements + "\n</site>");
    Files.move(draft, site, StandardCopyOption.ATOMIC_MOVE);
  }

  private static String find(String regex, String text) {
    Matcher matcher = Pattern.compile(regex).matcher(text);
    assertTrue(matcher.find(), () -> "no " + regex + " in " + text);
    return matcher.group(1);
  }

  private long pid() throws Exception {
    return Long.parseLong(find("\"pid\":(\\d+)", weft(0, "status", "--json").out()));
  }

  private static Path folderOf(long pid) throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/" + pid + "/fd"))) {
      for (Path descriptor : open.toList()) {
        Path target = Files.isRegularFile(descriptor) ? descriptor.toRealPath() : Path.of("");
        if (target.toString().matches("/tmp/weft-agent-.*/lock")) {
          return target.getParent();
        }
      }
    }
    throw new AssertionError("the agent holds no lock");
  }

  @Test
  void statusAndDownFindAnAgentThatIsStillJoining() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 8, LOOPBACK)) {
      InetSocketAddress address = new InetSocketAddress(LOOPBACK, silent.getLocalPort());
      Ticket ticket = Ticket.load(variables.get("WEFT_TICKET")).withRendezvous(List.of(address));
      variables.put("WEFT_TICKET", ticket.encode());
      silent.setSoTimeout(60_000);
      try (WeftProcess up = WeftProcess.start(variables, "up", "--wait", "2m");
          Socket _ = silent.accept()) {
        WeftProcess status = weft(1, "status", "--json");
        assertTrue(status.out().contains("\"starting\":true,\"pid\":"), status::toString);
        assertTrue(status.err().contains("still logging in or joining"), status::toString);

        assertEquals("the agent has stopped before it was ready\n", weft(0, "down").err());

        assertTrue(up.assertExit(1).err().contains("'weft down' has stopped"), up::toString);
      }
    }
  }

  private Socket forwarded(String status) throws IOException {
    return new Socket(LOOPBACK, Integer.parseInt(find("forward 127.0.0.1:(\\d+) ", status)));
  }

  private static void assertBroken(Connection connection) {
    assertThrows(IOException.class, () -> connection.inputStream().readAllBytes());
  }

  @Test
  void thereIsOneAgentThroughARaceACleanerAndAKill() throws Exception {
    try (WeftProcess one = WeftProcess.start(variables, "up");
        WeftProcess other = WeftProcess.start(variables, "up")) {
      String said = one.assertExit(0).err() + other.assertExit(0).err();
      assertEquals(1, said.lines().filter(line -> line.endsWith("was already up")).count(), said);
    }
    long first = pid();
    String[] stat = Files.readString(Path.of("/proc/" + first + "/stat")).split(" ", -1);
    assertEquals(List.of("" + first, "0"), List.of(stat[5], stat[6]), "its session and terminal");
    Path folder = folderOf(first);
    assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)));
    assertTrue(weft(1, "up", "--exec").err().contains("started without --exec"));
    assertTrue(weft(1, "up", "--name", "desk").err().contains("it has another name"));

    for (String file : List.of("agent.sock", "lock")) {
      Files.delete(folder.resolve(file));
    }
    while (!Files.exists(folder.resolve("agent.sock")) || !Files.exists(folder.resolve("lock"))) {
      Thread.sleep(50);
    }
    assertEquals(first, pid());

    try (WeftProcess connect = WeftProcess.start(variables, "connect", "server:data")) {
      Connection far = data.accept();
      connect.type("x");
      assertEquals('x', far.inputStream().read());
      ProcessHandle.of(first).orElseThrow().destroyForcibly();
      assertTrue(connect.assertExit(1).err().contains("the agent has stopped"), connect::toString);
      assertBroken(far);
    }
    assertEquals("{\"running\":false}\n", weft(1, "status", "--json").out());
    weft(0, "up");
    assertNotEquals(first, pid());
    weft(0, "down");
    assertFalse(Files.exists(folder));
    assertTrue(weft(0, "down").err().contains("no agent is running"));
  }

  @Test
  void upFailsWithTheAgentsOwnErrorAndLeavesNothing() throws Exception {
    edit("<agent>\n<forward listen='80a' to='server'/>\n<receive dir='inbox'/></agent>");
    for (String error : List.of(weft(2, "up").err(), weft(2, "check", site.toString()).err())) {
      assertTrue(error.contains(site + ":3: "), error);
      assertTrue(error.contains(site + ":4: bad path \"inbox\""), error);
    }
    try (ServerSocket taken = new ServerSocket(0, 1, LOOPBACK)) {
      edit("<agent><proxy listen='127.0.0.1:" + taken.getLocalPort() + "'/></agent>");
      String error = weft(1, "up").err();
      assertTrue(error.contains(site + ":2: cannot listen on 127.0.0.1:"), error);
    }
    weft(1, "status");
  }

  @Test
  void anEditDisturbsOnlyWhatItChangesAndABadOneNothing() throws Exception {
    weft(0, "up", "--name", "desk");
    edit("<agent>" + FORWARD + "</agent>");
    while (!log().contains("forwards to server:data")) {
      Thread.sleep(50);
    }
    String before = weft(0, "status").out();
    try (Socket client = forwarded(before);
        Connection far = data.accept();
        ServerSocket program = new ServerSocket(0, 1, LOOPBACK)) {
      String expose = "<expose service='web' to='127.0.0.1:" + program.getLocalPort() + "'/>";
      String proxy = "<proxy listen='127.0.0.1:" + program.getLocalPort() + "'/>";
      edit("<agent>" + proxy + expose + FORWARD + "</agent>");
      assertTrue(weft(0, "status").out().contains("problems:\n  " + site + ":2: cannot listen"));
      assertTrue(server.services("desk").contains("web"));

      // Each has one good half, which must not apply either.
      edit("<rul/><agent>" + FORWARD + "</agent>");
      assertTrue(weft(0, "status").out().contains(site + ":2: unknown element <rul>"));
      assertTrue(server.services("desk").contains("web"));
      edit("<allow service='web' peer='nobody'/><agent><forward listen='1' to='x'/></agent>");
      assertTrue(weft(1, "up").err().contains(site + ":2: bad target"));
      assertTrue(server.services("desk").contains("web"));

      edit("<agent>" + FORWARD + "</agent>");
      String after = weft(0, "status").out();
      assertFalse(server.services("desk").contains("web"));
      assertTrue(after.contains(find("(forward \\S+ to )", before)), after);
      assertTrue(after.contains("\n  server.lyon: on this host ("), after);
      assertTrue(after.endsWith("problems: none\n"), after);
      client.getOutputStream().write(7);
      assertEquals(7, far.inputStream().read());
    }
    weft(0, "down");
  }

  @Test
  void shortCommandsUseTheAgentUnlessASettingDiffers() throws Exception {
    edit("<agent><receive dir='${INBOX}'/></agent>");
    variables.put("INBOX", home.resolve("inbox").toString());
    weft(0, "up", "--name", "desk", "--exec");
    variables.remove("INBOX");
    Path file = Files.writeString(home.resolve("notes"), "results");

    assertTrue(
        weft(0, "send", file.toString(), "desk", "--verbose")
            .err()
            .contains("using the agent desk"));
    assertEquals("results", weft(3, "exec", "desk", "cat " + home + "/inbox/notes; exit 3").out());
    assertTrue(log().contains(" from desk.lyon"), log());
    assertTrue(weft(0, "services").out().matches("(?s).*desk.lyon +exec\n.*server.lyon +data\n.*"));
    assertTrue(weft(0, "ping", "server").out().startsWith("server.lyon: shm"));
    String why = weft(0, "ping", "server", "--assembly", "tls/tcp", "--verbose").err();
    assertTrue(why.contains("not using the agent: it has another assembly"), why);

    try (WeftProcess connect = WeftProcess.start(variables, "connect", "server:data");
        Connection far = data.accept()) {
      assertEquals("desk.lyon", far.peer());
      connect.type("question").endInput();
      assertEquals("question", new String(far.inputStream().readAllBytes(), UTF_8));
      far.outputStream().write("answer".getBytes(UTF_8));
      far.close();
      assertEquals("answer", connect.assertExit(0).out());
    }
    try (WeftProcess connect = WeftProcess.start(variables, "connect", "server:data")) {
      Connection far = data.accept();
      connect.type("x");
      assertEquals('x', far.inputStream().read());
      connect.signal("KILL");
      assertBroken(far);
    }
    weft(0, "down");
  }

  @Test
  void downDeliversWhatAFinishedClientWroteAndResetsTheRest() throws Exception {
    edit("<agent>" + FORWARD + "</agent>");
    weft(0, "up");
    String status = weft(0, "status").out();
    byte[] bytes = new byte[1_000_000];
    new Random(1).nextBytes(bytes);
    try (Socket open = forwarded(status);
        Connection idle = data.accept()) {
      Socket finished = forwarded(status);
      Connection slow = data.accept();
      finished.getOutputStream().write(bytes);
      finished.close();

      try (WeftProcess down = WeftProcess.start(variables, "down");
          slow) {
        assertBroken(idle);
        assertThrows(IOException.class, () -> open.getInputStream().read());
        assertArrayEquals(bytes, slow.inputStream().readAllBytes());
        down.assertExit(0);
      }
    }
  }
}
