package io.weft.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Shows, with curl and ssh, that each kind of site is what it says. */
@EnabledIfSystemProperty(named = "user.name", matches = "root", disabledReason = "needs root")
@Tag("system")
class LabTest {
  private static final Duration DELAY = Duration.ofMillis(5);
  private static final String URL = "http://" + Lab.HUB + ":443/";
  private static final String LOGIN = Lab.PROXY_USER + ":" + Lab.PROXY_PASSWORD;

  private static Lab lab;
  private static int sites;

  @BeforeAll
  static void open() throws IOException {
    lab = Lab.open(DELAY);
    lab.hub().start(Tools.java(Mirror.class, "443", "80").toArray(String[]::new)).readLine();
  }

  @AfterAll
  static void close() throws IOException {
    lab.close();
  }

  private static LabHost hostBehind(SiteKind kind) throws IOException {
    return lab.site("site" + ++sites, kind).host("a");
  }

  private static String curl(LabHost host, String arguments) throws IOException {
    return host.shell("curl -qsSf " + arguments).strip();
  }

  private static void assertCurlFails(LabHost host, String arguments, String why) {
    IOException e = assertThrows(IOException.class, () -> curl(host, arguments));
    assertTrue(e.getMessage().contains(why), e::getMessage);
  }

  @ParameterizedTest
  @CsvSource({
    "OPEN, false, true",
    "FIREWALL, false, true",
    "NAT, true, true",
    "RESETTING_NAT, true, true",
    "DOUBLE_NAT, true, true",
    "SYMMETRIC_NAT, true, false"
  })
  void theHubSeesWhatTheKindMakesOfAnAddress(SiteKind kind, boolean translated, boolean keepsPorts)
      throws IOException {
    LabHost host = hostBehind(kind);
    String seen = (translated ? host.site().gateway() : host).address();
    String answer = curl(host, "--local-port 5000 " + URL);
    assertTrue(answer.startsWith(seen + " "), answer);
    assertEquals(keepsPorts, answer.equals(seen + " 5000"), answer);
    assertEquals(translated, host.address().equals("192.168.1.10"));
  }

  @ParameterizedTest
  @CsvSource({
    "OPEN, (7)",
    "OPEN_IPV6, (7)",
    "RESETTING_NAT, (7)",
    "FIREWALL, (28)",
    "NAT, (28)",
    "DOUBLE_NAT, (28)",
    "SSH_ONLY, (28)"
  })
  void whatComesUnaskedIsRefusedOrTimesOut(SiteKind kind, String curlCode) throws IOException {
    LabHost host = hostBehind(kind);
    String address = (host.address().startsWith("192") ? host.site().gateway() : host).address();
    String url = "http://" + (address.contains(":") ? "[" + address + "]" : address);
    assertCurlFails(lab.hub(), (curlCode.equals("(7)") ? "" : "-m 0.3 ") + url, curlCode);
  }

  @Test
  void socksIsTheOnlyWayOutAndWantsItsPassword() throws IOException {
    LabHost host = hostBehind(SiteKind.SOCKS_ONLY);
    String answer = curl(host, "-x socks5h://" + LOGIN + "@gateway:1080 " + URL);
    assertTrue(answer.startsWith(host.site().gateway().address()), answer);
    assertCurlFails(host, "-x socks5h://weft:wrong@gateway:1080 " + URL, "rejected");
    assertCurlFails(host, "-m 0.3 http://" + lab.hub().address(), "(28)");
  }

  @Test
  void theHttpProxyAloneHasNamesAndConnectsToOnePort() throws IOException {
    LabHost host = hostBehind(SiteKind.HTTP_ONLY);
    String proxy = "-p -x http://" + LOGIN + "@gateway:3128 ";
    assertTrue(curl(host, proxy + URL).startsWith(host.site().gateway().address()));
    assertCurlFails(host, proxy + "http://" + Lab.HUB, "403");
    assertCurlFails(host, "-p -x http://gateway:3128 " + URL, "407");
    assertCurlFails(host, URL, "resolve");
  }

  @Test
  void theLoginNodeLetsInItsOwnHostsAndOthers() throws IOException {
    LabHost host = hostBehind(SiteKind.SSH_ONLY);
    LabHost login = host.site().gateway();
    assertEquals(login.home() + "\n", host.shell("ssh gateway pwd"));
    assertEquals("gateway\n", hostBehind(SiteKind.NAT).shell("ssh $1 hostname", login.address()));
  }

  @Test
  void anIpv6HostHasNoOtherAddress() throws IOException {
    LabHost host = hostBehind(SiteKind.OPEN_IPV6);
    assertTrue(curl(host, URL).startsWith("2001:db8:2:"));
    assertEquals("", host.shell("ip -4 addr show scope global"));
  }

  @Test
  void aRoundTripToTheHubTakesTwoDelaysAndBulkDataPasses() throws IOException {
    LabHost host = hostBehind(SiteKind.NAT);
    String[] figures =
        curl(host, "-o /dev/null -w '%{time_connect} %{size_download}' " + URL + "bulk")
            .split(" ", -1);
    assertTrue(Double.parseDouble(figures[0]) * 1000 >= 2 * DELAY.toMillis(), figures[0]);
    assertEquals(Mirror.BULK_BYTES, Integer.parseInt(figures[1]));
  }

  @Test
  void aNatGetsAnotherAddress() throws IOException {
    LabHost host = hostBehind(SiteKind.DOUBLE_NAT);
    String before = host.site().gateway().address();
    host.site().changePublicAddress();
    assertNotEquals(before, host.site().gateway().address());
    assertTrue(curl(host, URL).startsWith(host.site().gateway().address() + " "));
  }

  @Test
  void aBlockadeDropsWhatItSaysUntilItIsClosed() throws IOException {
    LabHost client = hostBehind(SiteKind.NAT);
    LabHost server = hostBehind(SiteKind.OPEN);
    server.start(Tools.java(Mirror.class, "80").toArray(String[]::new)).readLine();
    String url = "http://" + server.address() + "/";
    try (PacketCounter hole = lab.blackHole(server.site(), client.site())) {
      assertCurlFails(client, "-m 0.3 " + url, "(28)");
      assertTrue(hole.packets() > 0);
      curl(client, URL);
    }
    try (PacketCounter narrow = lab.dropLargePackets(client.site(), server.site())) {
      curl(client, url);
      assertEquals(0, narrow.packets());
      assertCurlFails(client, "-m 0.5 -o /dev/null " + url + "bulk", "(28)");
    }
  }

  @Test
  void aConnectionIsListedUntilItIsReset() throws IOException {
    LabHost host = hostBehind(SiteKind.NAT);
    String hub = lab.hub().address();
    LabProcess client =
        host.start("bash", "-c", "exec 3<>/dev/tcp/" + hub + "/443; echo open; cat <&3");
    client.readLine();
    assertEquals(List.of(hub), host.flows().stream().map(Flow::remote).toList());
    host.resetFlowsTo(hub);
    assertThrows(IOException.class, client::finish);
    assertEquals(List.of(), host.flows());
    assertThrows(IOException.class, () -> host.resetFlowsTo(hub));
  }

  @Test
  void theHubHasNoRouteOut() throws IOException {
    assertEquals("", lab.hub().shell("ip route show default; ip -6 route show default"));
  }

  @Test
  void hostsShareNoMemoryOrTemporaryFolder() throws IOException {
    LabHost a = hostBehind(SiteKind.NAT);
    LabHost b = a.site().host("b");
    a.shell("touch /dev/shm/weft-lab-mark $TMPDIR/mark");
    assertEquals("b\n", b.shell("hostname; ls -A /dev/shm; ls -A $TMPDIR"));
    assertFalse(Files.exists(Path.of("/dev/shm/weft-lab-mark")));
    assertEquals(Path.of("").toRealPath() + "\n", b.shell("pwd -P"));
  }

  @Test
  void aHostThatMovesIsSeenElsewhereAndItsPacketsAreCounted() throws IOException {
    LabHost host = hostBehind(SiteKind.OPEN);
    PacketCounter web = host.countSent("tcp dport 443");
    PacketCounter other = host.countSent("tcp dport 22", "udp dport 53");
    String before = host.address();
    host.moveTo(host.site());
    assertNotEquals(before, host.address());
    assertTrue(curl(host, URL).startsWith(host.address() + " "));
    LabSite cafe = lab.site("cafe", SiteKind.NAT);
    host.moveTo(cafe);
    assertTrue(curl(host, URL).startsWith(cafe.gateway().address() + " "));
    assertTrue(web.packets() > 0 && web.bytes() > web.packets());
    assertEquals(0, other.packets());
  }
}
