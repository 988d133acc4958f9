package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.Nginx;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabSite;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Unmodified programs across two NATs. Every server listens on its own loopback alone. */
@NeedsRoot
class ForwardsTest {
  private static final int BYTES = 1 << 20;
  private static final String TEXT = randomText();

  private static Lab lab;
  private static LabGrid grid;
  private static LabSite lyon;
  private static LabHost laptop;
  private static LabHost server;

  @BeforeAll
  static void start() throws Exception {
    lab = Lab.open(Duration.ofMillis(2));
    laptop = lab.site("home", SiteKind.NAT).host("laptop");
    lyon = lab.site("lyon", SiteKind.NAT);
    server = lyon.host("server");
    grid = new LabGrid(lab);
    List<WeftProcess> exposers =
        List.of(
            expose(server, "web", 80), expose(server, "shell", 22), expose(server, "perf", 5201));
    Nginx.serve(server, 80, "text", TEXT);
    server.startSshd(22, "ListenAddress 127.0.0.1");
    for (WeftProcess exposer : exposers) {
      exposer.awaitReady();
    }
  }

  @AfterAll
  static void stop() throws IOException {
    lab.close();
  }

  private static String randomText() {
    byte[] bytes = new byte[BYTES / 2];
    new Random(1).nextBytes(bytes);
    return HexFormat.of().formatHex(bytes) + "\n";
  }

  private static WeftProcess expose(LabHost host, String name, int port) throws IOException {
    return new WeftProcess(
        grid.weft(host, "expose", "" + port, "127.0.0.1:" + port, "--name", name));
  }

  private static WeftProcess forward(int port, String target) throws Exception {
    return new WeftProcess(grid.weft(laptop, "forward", "" + port, target, "--wait=80s"))
        .awaitReady();
  }

  /** Checks that the bytes went straight to the laptop's NAT, and not through the relay. */
  private static void assertDirect(Executable download) throws Throwable {
    PacketCounter direct = server.countSent("ip daddr " + laptop.site().gateway().address());
    long before = grid.counters().relayedBytes();
    download.execute();
    assertTrue(direct.bytes() >= BYTES, "only " + direct.bytes() + " bytes went directly");
    // A relayed candidate that loses its race may have shaken hands.
    long relayed = grid.counters().relayedBytes() - before;
    assertTrue(relayed < BYTES / 16, relayed + " bytes were relayed");
  }

  @Test
  void curlReachesNginx() throws Throwable {
    try (WeftProcess _ = forward(8080, "web.lyon:80")) {
      assertDirect(() -> assertEquals(TEXT, laptop.shell("curl -sSf http://127.0.0.1:8080/text")));
    }
  }

  @Test
  void sshReachesSshd() throws Throwable {
    Path file = Files.writeString(laptop.home().resolve("text"), TEXT);
    try (WeftProcess _ = forward(2222, "shell.lyon:22")) {
      String echo = "ssh -p 2222 127.0.0.1 'hostname; cat' <\"$1\"";
      assertDirect(() -> assertEquals("server\n" + TEXT, laptop.shell(echo, file.toString())));
    }
  }

  @Test
  void iperfReachesItsServer() throws Throwable {
    try (LabProcess _ = server.start("iperf3", "--server", "--bind", "127.0.0.1");
        WeftProcess _ = forward(5201, "perf.lyon:5201")) {
      server.awaitListening(5201);
      assertDirect(
          () -> laptop.shell("iperf3 --client 127.0.0.1 --reverse --parallel 2 --bytes 4M"));
    }
  }

  @Test
  void curlReachesNginxThroughTheProxyAndNothingElse() throws Exception {
    try (WeftProcess proxy = new WeftProcess(grid.weft(laptop, "proxy", "0.0.0.0:1080"))) {
      proxy.awaitErr("warning: 0.0.0.0:1080 is not loopback");
      String curl = "curl -sSf --proxy socks5h://127.0.0.1:1080 ";
      assertEquals(TEXT, laptop.shell(curl + "http://web.lyon.weft/text"));
      PacketCounter dialled = laptop.countSent("tcp dport 81");
      assertEquals("97\n", laptop.shell(curl + "http://hub.lab:81/ || echo $?"));
      proxy.awaitErr("it asks for hub.lab");
      assertEquals(0, dialled.packets());
    }
  }

  @Test
  void aForwardFollowsItsTargetToAnotherHost() throws Exception {
    LabHost successor = lyon.host("successor");
    Nginx.serve(server, 81, "who", "the first\n");
    Nginx.serve(successor, 81, "who", "the second\n");
    String curl = "curl -sSf http://127.0.0.1:8081/who";
    try (WeftProcess first = expose(server, "job", 81);
        WeftProcess _ = forward(8081, "job.lyon:81")) {
      assertEquals("the first\n", laptop.shell(curl));
      first.close();
      LabProcess held = laptop.start("sh", "-c", curl);
      try (WeftProcess _ = expose(successor, "job", 81)) {
        assertEquals("the second\n", held.finish());
      }
    }
  }

  @Test
  void connectServesAsAProxyCommand() throws Exception {
    LabHost client = laptop.site().host("client");
    // Only the variables are kept of the first, since ssh itself starts the command.
    Map<String, String> variables = grid.weft(client).environment();
    List<String> weft = new ArrayList<>(WeftProcess.command(Map.of()).command());
    weft.add(1, "-Djava.io.tmpdir=" + client.temporaryFolder());
    String command = weft.stream().map(word -> "'" + word + "'").collect(Collectors.joining(" "));
    ProcessBuilder ssh =
        client.command(
            new ProcessBuilder(
                "ssh",
                "-oProxyCommand=" + command + " connect %h:%p --verbose",
                "shell.lyon.weft",
                "hostname; cat; exit 7"));
    ssh.environment().put("WEFT_TICKET", variables.get("WEFT_TICKET"));
    ssh.redirectInput(Files.writeString(client.home().resolve("text"), TEXT).toFile());
    try (WeftProcess session = new WeftProcess(ssh)) {
      // This waits for the end of standard error too, which weft holds for as long as it runs.
      assertEquals("server\n" + TEXT, session.assertExit(7).out());
      assertTrue(session.err().contains("connected to shell.lyon"), session::toString);
    }
    assertArrayEquals(new String[0], client.temporaryFolder().toFile().list());
  }
}
