package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.LOOPBACK;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.internal.lifecycle.Threads;
import io.weft.it.WeftProcess;
import io.weft.rendezvous.Rendezvous;
import io.weft.support.link.SocketLink;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node behind a firewall that reads the server name of TLS, or that answers TLS itself. */
class TlsGatewayTest extends OnOpenGrid {
  /** The server_name extension for "localhost", as RFC 6066 lays it out. */
  private static final String LOCALHOST = "\0\0\0\16\0\14\0\0\11localhost";

  private final AtomicInteger blocked = new AtomicInteger();

  /** Starts a firewall that passes only the connections to the rendezvous that name localhost. */
  private int startFirewall() throws IOException {
    ServerSocket listener = grid.own(new ServerSocket(0, 50, LOOPBACK));
    Threads.startVirtual(
        "firewall",
        () -> {
          try {
            while (true) {
              Socket client = grid.own(listener.accept());
              Threads.startVirtual("firewall", () -> filter(client));
            }
          } catch (IOException closed) {
            // The test is over.
          }
        });
    return listener.getLocalPort();
  }

  private void filter(Socket client) {
    try (client) {
      byte[] header = client.getInputStream().readNBytes(3);
      int length = new DataInputStream(client.getInputStream()).readUnsignedShort();
      byte[] hello = client.getInputStream().readNBytes(length);
      if (!new String(hello, StandardCharsets.ISO_8859_1).contains(LOCALHOST)) {
        blocked.incrementAndGet();
        return;
      }
      try (Socket server = new Socket(LOOPBACK, grid.rendezvous.address().getPort())) {
        server.getOutputStream().write(header);
        server.getOutputStream().write(new byte[] {(byte) (length >> 8), (byte) length});
        server.getOutputStream().write(hello);
        Threads.startVirtual("firewall", () -> copy(server, client));
        copy(client, server);
      }
    } catch (IOException ended) {
      // The node reports it.
    }
  }

  private static void copy(Socket from, Socket to) {
    try (to) {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException ended) {
      // The node reports it.
    }
  }

  @Test
  void nodesRelayedLinksAndServersSendTheHostNameOfTheirAddress() throws Exception {
    InetSocketAddress named = InetSocketAddress.createUnresolved("localhost", startFirewall());
    Node inside = grid.join(grid.variables("inside.lyon", named));
    grid.join("outside.paris");
    ping(inside, "outside.paris", "tls/relay").abort();

    Rendezvous site =
        grid.own(
            Rendezvous.startQuietly(
                grid.authority.inviteServer("lyon", Duration.ofDays(99)),
                new InetSocketAddress(LOOPBACK, 0)));
    site.peerWith(
        named,
        (to, _) ->
            new SocketLink(SocketChannel.open(new InetSocketAddress(LOOPBACK, to.getPort()))));
    while (site.reach().servers() < 2 && blocked.get() == 0) {
      Thread.sleep(10);
    }
    assertEquals(0, blocked.get());
  }

  @Test
  void aBlockedNodeBacksOff() throws IOException {
    Map<String, String> variables =
        grid.variables("a.lyon", new InetSocketAddress(LOOPBACK, startFirewall()));
    variables.put("WEFT_WAIT", "4s");
    assertSays(assertThrows(IOException.class, new NodeBuilder(variables)::join), "gave up");
    // The shortest pauses that the jitter allows add up to 4 s after 11 of them.
    assertTrue(blocked.get() > 1 && blocked.get() <= 12, blocked + " dials");
  }

  @ParameterizedTest
  @CsvSource({
    "-tls1_3, 'CN=gateway.example.org'",
    "-tls1_2, protocol_version",
    "-groups P-384, handshake_failure"
  })
  void aGatewayThatAnswersTlsItselfIsNotTakenForTheRendezvous(String options, String detail)
      throws Exception {
    String script =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
            + " -subj /CN=gateway.example.org && exec openssl s_server -www -key key -cert cert"
            + " -accept 127.0.0.1:0 "
            + options;
    WeftProcess gateway =
        grid.own(
            new WeftProcess(
                WeftProcess.program(Map.of(), List.of("sh", "-c", script))
                    .directory(folder.toFile())));
    gateway.awaitOut("ACCEPT 127.0.0.1:\\d+\n");
    int port =
        Integer.parseInt(gateway.out().replaceFirst("(?s).*ACCEPT 127.0.0.1:(\\d+).*", "$1"));

    Map<String, String> variables = grid.variables("a.lyon", new InetSocketAddress(LOOPBACK, port));
    assertSays(
        assertThrows(IOException.class, new NodeBuilder(variables)::join),
        "something else answered",
        detail);
  }
}
