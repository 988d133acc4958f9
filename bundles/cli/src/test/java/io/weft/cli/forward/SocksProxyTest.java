package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SocksProxyTest extends ForwardFixture {
  private ServerSocket program;
  private SocketAddress proxy;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    Path rules =
        Files.writeString(
            folder.resolve("site.xml"), "<site><allow service='22' peer='admin'/></site>");
    program = program();
    expose(node("web").siteFile(rules), program.getLocalSocketAddress(), SessionLimiter.LIMIT);
    LocalListener local = own(open(SocketAddresses.toListen("0"), nearLog::add));
    proxy = forwarding(node("near"), nearLog).proxy(local).address();
  }

  private void assertServesTheJdksClient() throws IOException {
    Socket client = own(new Socket(new Proxy(Proxy.Type.SOCKS, proxy)));
    client.connect(InetSocketAddress.createUnresolved("Web.Local.weft.", 80));
    Socket served = accept(program);
    assertCrosses("question", client, served);
    client.shutdownOutput();
    assertEquals(-1, served.getInputStream().read());
    assertCrosses("answer", served, client);
  }

  @Test
  void bytesSentAheadOfTheReplyArrive() throws IOException {
    byte[] request = SocksServerCodecTest.connect("web.local.weft", 80);
    Socket client = call(proxy);
    client.getOutputStream().write(Arrays.copyOf(request, request.length + 3));
    client.shutdownOutput();
    assertArrayEquals(new byte[3], accept(program).getInputStream().readAllBytes());
  }

  @ParameterizedTest
  @CsvSource({
    "nobody.local.weft, 80, 4, cannot connect to nobody.local:80",
    "web.local.weft, 81, 5, nothing listens on 81",
    "web.local.weft, 22, 2, does not allow near.local",
    "localhost, 80, 2, not for NAME.SITE.weft"
  })
  void aFailureHasItsCodeAndIsLogged(String host, int port, byte code, String cause)
      throws Exception {
    Socket client = call(proxy);
    client.getOutputStream().write(SocksServerCodecTest.connect(host, port));
    assertArrayEquals(
        new byte[] {5, 0, 5, code, 0, 1, 0, 0, 0, 0, 0, 0}, client.getInputStream().readAllBytes());
    assertLogged(nearLog, cause);
  }

  @Test
  void junkAndSilenceHarmNobody() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < 100; i++) {
      byte[] junk = new byte[random.nextInt(600)];
      random.nextBytes(junk);
      try (Socket client = call(proxy)) {
        client.getOutputStream().write(junk);
      }
    }
    Socket oldest = call(proxy);
    for (int i = 0; i < SocksProxy.MAX_HANDSHAKES; i++) {
      call(proxy);
    }
    assertServesTheJdksClient();
    assertReset(oldest);
  }
}
