package io.weft.site;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GatewayVariablesTest {
  private final Sites sites = new Sites().withAllDrivers();
  @TempDir Path folder;

  private SiteConfig site(String xml, String variables) throws IOException {
    Map<String, String> environment = new HashMap<>();
    for (String variable : variables.split(" ", -1)) {
      environment.put(variable.split("=", -1)[0], variable.split("=", -1)[1]);
    }
    Path file = Files.writeString(folder.resolve("site.xml"), "<site>" + xml + "</site>");
    Optional<Path> own = xml.isEmpty() ? Optional.empty() : Optional.of(file);
    return new SiteFiles(file.resolveSibling("none"), Optional.empty(), own, sites, environment)
        .site();
  }

  private static String wayTo(String host, SiteConfig site) {
    return site.bootstrap(InetSocketAddress.createUnresolved(host, 443)).toString();
  }

  @ParameterizedTest
  @CsvSource({
    "https_proxy=http://p:1,                          hub,       tls/http-proxy",
    "HTTPS_PROXY=p:1,                                 hub,       tls/http-proxy",
    "https_proxy= ALL_PROXY=SOCKS5H://p:1,            hub,       tls/socks",
    "https_proxy=socks5://p:1 HTTPS_PROXY=p:1,        hub,       tls/socks",
    "https_proxy=p:1 all_proxy=socks5://p:1,          hub,       tls/http-proxy",
    "http_proxy=p:1,                                  hub,       tls/tcp",
    "https_proxy=p:1,                                 localhost, tls/tcp",
    "https_proxy=p:1,                                 127.0.1.1, tls/tcp",
    "https_proxy=p:1,                                 ::1,       tls/tcp",
    "https_proxy=p:1 NO_PROXY=.lan,                   hub.lan,   tls/tcp",
    "https_proxy=p:1 no_proxy=.lan NO_PROXY=hub,      hub,       tls/http-proxy",
    "https_proxy=p:1 no_proxy=10.0.0.0/8,             10.1.1.1,  tls/tcp",
    "https_proxy=p:1 WEFT_SSH=login,                  localhost, tls/ssh"
  })
  void theVariablesChooseTheWayToTheRendezvous(String variables, String host, String stack)
      throws IOException {
    assertEquals(stack, wayTo(host, site("", variables)));
  }

  @Test
  void aStarInNoProxyLeavesNoGateway() throws IOException {
    assertEquals(List.of(), site("", "https_proxy=p:1 no_proxy=*").gateways());
  }

  @Test
  void aFileThatNamesAGatewayOrABootstrapStackWins() throws IOException {
    SiteConfig named =
        site("<settings><socks proxy='s:1'/></settings>", "https_proxy=p:1 no_proxy=hub");
    SiteConfig stacked = site("<bootstrap><tls/><tcp/></bootstrap>", "https_proxy=p:1");

    assertEquals(List.of("socks"), named.gateways());
    assertEquals("tls/socks", wayTo("hub", named));
    assertEquals("tls/tcp", wayTo("hub", stacked));
  }

  @Test
  void aFileCanGiveThePasswordOfTheEnvironmentsProxy() throws IOException {
    SiteConfig site =
        site("<settings><http-proxy password='pw'/></settings>", "https_proxy=me@p:1");

    assertEquals("me@p:1", site.settings("http-proxy").get("proxy"));
    assertEquals("pw", site.settings("http-proxy").get("password"));
  }

  @Test
  void theSshHostReplacesTheFilesAndKeepsItsOptions() throws IOException {
    SiteConfig site =
        site("<settings><ssh host='old' options='-4'/></settings>", "WEFT_SSH=me@new");

    assertEquals(Map.of("host", "me@new", "options", "-4"), site.settings("ssh"));
    assertEquals(
        "--ssh or WEFT_SSH: bad value \"-x\" for host of ssh; expected a host",
        assertThrows(ConfigException.class, () -> site("", "WEFT_SSH=-x")).getMessage());
  }

  @ParameterizedTest
  @ValueSource(strings = {"a&hunter2", "a&hunter2;", "${hunter2", "a<hunter2"})
  void aMistakeInAPasswordDoesNotShowIt(String password) {
    String xml = "<settings><socks password='" + password + "'/></settings>";

    String message = assertThrows(ConfigException.class, () -> site(xml, "A=")).getMessage();

    assertTrue(message.contains("site.xml:1: "), message);
    assertFalse(message.contains("hunter2"), message);
  }
}
