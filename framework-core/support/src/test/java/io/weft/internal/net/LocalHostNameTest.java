package io.weft.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class LocalHostNameTest {
  @Test
  void everyInterfaceIsShownAsTheNameOfTheMachine() throws IOException {
    Process uname = new ProcessBuilder("uname", "-n").start();
    String name = new String(uname.getInputStream().readAllBytes(), UTF_8).strip();
    assertEquals(name + ":7400", LocalHostName.describe(new InetSocketAddress(7400)));
    assertEquals(
        "127.0.0.1:7400",
        LocalHostName.describe(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 7400)));
  }
}
