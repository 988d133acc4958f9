package io.weft.trust;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.text.Text;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostPortParserTest {
  @ParameterizedTest
  @CsvSource({
    "login.example:7400, login.example, 7400",
    "' 127.0.0.1:1 ', 127.0.0.1, 1",
    "[::1]:65535, ::1, 65535",
    "[fe80::1%eth0]:80, fe80::1%eth0, 80"
  })
  void anAddressIsReadWithoutALookUp(String text, String host, int port) {
    InetSocketAddress address = HostPortParser.parse(text);
    assertEquals(InetSocketAddress.createUnresolved(host, port), address);
    assertEquals(text.strip(), Text.hostPort(address));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "", "login", "7400", ":7400", "a:0", "a:65536", "::1:80", "a b:1", "-oX:1", "a:-1"
      })
  void aBadAddressIsShownWithTheRightForm(String text) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> HostPortParser.parse(text)).getMessage();
    assertTrue(message.contains("\"" + text + "\": expected HOST:PORT"), message);
  }

  @Test
  void aListenerMayLeaveOutTheHostAndAskForAnyPort() {
    assertEquals(new InetSocketAddress(7400), HostPortParser.parseListen(":7400"));
    assertEquals(new InetSocketAddress(7400), HostPortParser.parseListen("7400"));
    assertEquals(
        new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
        HostPortParser.parseListen("127.0.0.1:0"));
    assertThrows(IllegalArgumentException.class, () -> HostPortParser.parseListen("127.0.0.1"));
  }
}
