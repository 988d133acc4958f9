package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Sockets, RMI and SOAP between two NATs. */
@NeedsRoot
class SocketGuidesTest {
  private static Lab lab;
  private static LabGrid grid;
  private static LabHost laptop;
  private static LabHost node;

  @BeforeAll
  static void start() throws IOException {
    lab = Lab.open(Duration.ofMillis(2));
    laptop = lab.site("home", SiteKind.NAT).host("laptop");
    node = lab.site("lyon", SiteKind.NAT).host("node");
    grid = new LabGrid(lab);
    for (LabHost host : List.of(laptop, node)) {
      Files.createSymbolicLink(
          host.home().resolve("examples"), Path.of("../examples").toRealPath());
      // What the built-in rules come to here. They would start on the relay if a splice were slow.
      Files.writeString(
          siteFile(host),
          "<site><rule peer='*.%s' use='mux/resume/tls/splice'/></site>"
              .formatted(host.equals(node) ? "home" : "lyon"));
    }
  }

  @AfterAll
  static void stop() throws IOException {
    lab.close();
  }

  private static Path siteFile(LabHost host) {
    return host.home().resolve("site.xml");
  }

  private static Guide open(String page) throws Exception {
    Guide guide = new Guide(page, Map.of("laptop", laptop, "compute node", node));
    for (LabHost host : List.of(laptop, node)) {
      String ticket = grid.ticket(host.site().name());
      guide.run(host, "export WEFT_TICKET='%s' WEFT_SITE_FILE=site.xml".formatted(ticket));
      guide.run(host, "export JDK_JAVA_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'");
    }
    return guide;
  }

  /** Checks that so many bytes went straight to the other NAT, and not through the relay. */
  private static void assertSpliced(LabHost from, LabHost to, int bytes, Executable call)
      throws Throwable {
    PacketCounter direct = from.countSent("ip daddr " + to.site().gateway().address());
    long before = grid.counters().relayedBytes();
    call.execute();
    assertTrue(direct.bytes() >= bytes, "only " + direct.bytes() + " bytes went directly");
    // The control channel may be relayed.
    long relayed = grid.counters().relayedBytes() - before;
    assertTrue(relayed < bytes / 4, relayed + " bytes were relayed");
  }

  @Test
  void anUnmodifiedRmiServerCallsBackItsClient() throws Throwable {
    Guide guide = open("rmi.md");
    guide.next();
    guide.shell(node).awaitOut("the solver is ready");
    Files.createSymbolicLink(laptop.home().resolve("classes"), node.home().resolve("classes"));
    String steps = "step 1: peak 32.0\nstep 2: peak 24.0\nstep 3: peak 20.0\n";
    assertSpliced(node, laptop, 3 * 32_768 * Double.BYTES, () -> assertEquals(steps, guide.next()));
    assertEquals("", node.shell("ss -Hltn sport = :1099"));
    guide.assertFinished();
  }

  @Test
  void aVirtualSocketGetsItsReplyAfterAHalfClose() throws Throwable {
    Guide guide = open("sockets.md");

    guide.next();
    String digest = laptop.shell("seq 100000 | sha256sum | cut -d' ' -f1");
    assertSpliced(laptop, node, 500_000, () -> assertEquals(digest, guide.next()));
    guide.shell(node).awaitOut("call from laptop.home.weft");

    guide.assertFinished();
  }

  @Test
  void aStockSoapClientCallsThroughTheProxy() throws Throwable {
    Path scripts = Path.of("src/test/resources/soap").toAbsolutePath();
    String text = "weft".repeat(100_000);
    Path file = Files.writeString(laptop.home().resolve("text"), text);
    String call =
        "http_proxy=socks5h://127.0.0.1:1080 no_proxy= /usr/bin/python3 \"$1\""
            + " 'http://soap.lyon.weft/?wsdl' <\"$2\"";
    try (LabProcess _ = node.start("/usr/bin/python3", scripts + "/server.py");
        WeftProcess exposer = weft(node, "expose", "80", "127.0.0.1:8000", "--name", "soap");
        WeftProcess proxy = weft(laptop, "proxy", "1080")) {
      node.awaitListening(8000);
      exposer.awaitReady();
      proxy.awaitReady();
      assertSpliced(
          node,
          laptop,
          text.length(),
          () ->
              assertEquals(
                  text.toUpperCase(Locale.ROOT) + "\n",
                  laptop.shell(call, scripts + "/client.py", file.toString())));
    }
  }

  private static WeftProcess weft(LabHost host, String... args) throws IOException {
    ProcessBuilder builder = grid.weft(host, args);
    builder.environment().put("WEFT_SITE_FILE", siteFile(host).toString());
    return new WeftProcess(builder);
  }
}
