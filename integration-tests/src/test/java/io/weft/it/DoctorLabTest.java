package io.weft.it;

import static io.weft.it.DoctorTest.assertFinds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code weft doctor} and the proxy variables, behind real NATs and proxies. */
@NeedsRoot
class DoctorLabTest {
  private static Lab lab;
  private static LabGrid grid;
  private static int sites;

  @BeforeAll
  static void open() throws IOException {
    lab = Lab.open();
    grid = new LabGrid(lab);
  }

  @AfterAll
  static void close() throws IOException {
    lab.close();
  }

  private static LabHost behind(SiteKind kind) throws IOException {
    return lab.site("site" + ++sites, kind).host("here");
  }

  private static WeftProcess doctor(LabHost host, int status, Map<String, String> variables)
      throws Exception {
    ProcessBuilder command = grid.weft(host, "doctor", "--json");
    command.environment().remove("WEFT_SITE_FILE");
    command.environment().putAll(variables);
    WeftProcess doctor = new WeftProcess(command).assertExit(status);
    assertFalse(doctor.toString().contains(Lab.PROXY_PASSWORD), doctor::toString);
    return doctor;
  }

  @ParameterizedTest
  @CsvSource({
    "FIREWALL,      ok,   none on the way",
    "DOUBLE_NAT,    ok,   keeps ports: 192.168.1.10:",
    "SYMMETRIC_NAT, note, probably symmetric"
  })
  void tellsTheKindOfNat(SiteKind kind, String result, String detail) throws Exception {
    WeftProcess doctor = doctor(behind(kind), 0, Map.of());

    assertFinds(doctor, "rendezvous", "ok", "hub.lab:443 by tls/tcp in ");
    assertFinds(doctor, "nat", result, detail);
  }

  /** Only the proxy can look up the rendezvous's name. */
  @ParameterizedTest
  @CsvSource({
    "HTTP_ONLY,  https_proxy, http://%s@gateway:3128,    http-proxy",
    "SOCKS_ONLY, ALL_PROXY,   socks5://%s@gateway:1080, socks"
  })
  void goesThroughTheProxyThatAVariableNames(
      SiteKind kind, String variable, String url, String driver) throws Exception {
    LabHost host = behind(kind);
    String login = Lab.PROXY_USER + ":" + Lab.PROXY_PASSWORD;

    WeftProcess right = doctor(host, 0, Map.of(variable, url.formatted(login)));
    WeftProcess wrong = doctor(host, 1, Map.of(variable, url.formatted(login + "!")));

    assertFinds(right, "rendezvous", "ok", "by tls/" + driver + " through " + url.formatted("***"));
    assertFinds(right, "nat", "note", "unknown");
    assertFinds(wrong, "rendezvous", "problem", "refused the user or the password");
    assertEquals(1, wrong.out().lines().filter(line -> line.contains("problem\"")).count());
  }

  @Test
  void aRendezvousInNoProxyIsDialledDirectlySoThatSplicingWorks() throws Exception {
    Map<String, String> variables = Map.of("https_proxy", "gateway:3128", "no_proxy", ".lab");
    ProcessBuilder ping = grid.weft(behind(SiteKind.NAT), "ping", "far.other", "--json");
    ping.environment().putAll(variables);
    LabHost far = lab.site("other", SiteKind.NAT).host("far");

    try (WeftProcess node = new WeftProcess(grid.weft(far, "node", "--name", "far"))) {
      node.awaitReady();
      String result = new WeftProcess(ping).assertExit(0).out();
      assertTrue(result.matches("(?s).*\"assembly\": ?\"mux/resume/tls/splice\".*"), result);
    }
  }
}
