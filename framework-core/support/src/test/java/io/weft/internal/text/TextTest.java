package io.weft.internal.text;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class TextTest {
  @Test
  void foreignTextCannotSteerATerminalOrForgeALine() {
    assertEquals("é?[2J?x?", Text.printable("é\u001b[2J\nx\u202e"));
  }

  @Test
  void anIpv6HostGetsBrackets() {
    assertEquals("[::1]:7", Text.hostPort(InetSocketAddress.createUnresolved("::1", 7)));
  }
}
