package io.weft.component.socks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.component.ScriptedLink;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.proxy.ProxyCredentials;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SocksDriverTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final String GRANTED = "05000001 7f000001 0050";

  private static ScriptedLink shakeHands(
      String host, Optional<ProxyCredentials> login, String answers, int step) throws IOException {
    ScriptedLink proxy = new ScriptedLink(HEX.parseHex(answers.replace(" ", "")), step);
    try (BlockingLink wire = new BlockingLink(proxy, "the proxy")) {
      new SocksDriver()
          .shakeHands(wire, InetSocketAddress.createUnresolved(host, 443), login, Deadline.NONE);
    }
    return proxy;
  }

  @ParameterizedTest
  @CsvSource({"ab, 03026162", "10.0.0.1, 010a000001", "::1, 0400000000000000000000000000000001"})
  void asksForANameOrAnAddress(String host, String encoded) throws IOException {
    ScriptedLink proxy = shakeHands(host, Optional.empty(), "0500" + GRANTED, 99);

    assertEquals("050100" + "050100" + encoded + "01bb", HEX.formatHex(proxy.written()));
  }

  @Test
  void sendsThePasswordOnlyWhenAsked() throws IOException {
    Optional<ProxyCredentials> login = Optional.of(new ProxyCredentials("a", "é"));

    ScriptedLink asking = shakeHands("b", login, "0502 0100" + GRANTED, 99);
    ScriptedLink open = shakeHands("b", login, "0500" + GRANTED, 99);

    assertEquals("05020002" + "01016102c3a9" + "05010003016201bb", HEX.formatHex(asking.written()));
    assertEquals("05020002" + "05010003016201bb", HEX.formatHex(open.written()));
  }

  @Property(seed = "1", tries = 200)
  void leavesWhatFollowsTheReply(
      @ForAll @IntRange(min = -2, max = 255) int nameBytes,
      @ForAll @IntRange(min = 1, max = 300) int step,
      @ForAll byte[] tunnel)
      throws IOException {
    String bound =
        switch (nameBytes) {
          case -2 -> "01" + "00".repeat(4);
          case -1 -> "04" + "00".repeat(16);
          default -> "03" + HEX.toHexDigits((byte) nameBytes) + "61".repeat(nameBytes);
        };
    String answers = "0500 050000" + bound + "0050" + HEX.formatHex(tunnel);

    assertEquals(tunnel.length, shakeHands("b", Optional.empty(), answers, step).unread());
  }

  @ParameterizedTest
  @CsvSource({
    "48545450,      does not speak SOCKS5",
    "05ff,          wants a password",
    "0502,          wants a password",
    "0500 0502,     has rules against b:443",
    "0500 0504,     host unknown or unreachable",
    "0500 05f0,     reply 240",
    "0500 05000009, does not speak SOCKS5",
    "0500 05000001, closed by the other end"
  })
  void saysWhyThereIsNoTunnel(String answers, String reason) {
    IOException failure =
        assertThrows(IOException.class, () -> shakeHands("b", Optional.empty(), answers, 1));

    assertTrue(failure.getMessage().contains(reason), failure::getMessage);
  }

  @ParameterizedTest
  @CsvSource({"a, ''", "'', b"})
  void offersNoLoginWithAnEmptyField(String user, String password) throws IOException {
    Optional<ProxyCredentials> login = Optional.of(new ProxyCredentials(user, password));

    ScriptedLink open = shakeHands("b", login, "0500" + GRANTED, 99);
    IOException failure = assertThrows(IOException.class, () -> shakeHands("b", login, "05ff", 9));

    assertEquals("050100" + "05010003016201bb", HEX.formatHex(open.written()));
    assertTrue(failure.getMessage().contains("no empty user or password"), failure::getMessage);
  }

  @Test
  void refusesAPasswordThatDoesNotFit() {
    Optional<ProxyCredentials> login = Optional.of(new ProxyCredentials("a", "é".repeat(128)));

    IOException failure = assertThrows(IOException.class, () -> shakeHands("b", login, "0502", 9));

    assertTrue(failure.getMessage().contains("password of more than 255 bytes"));
  }
}
