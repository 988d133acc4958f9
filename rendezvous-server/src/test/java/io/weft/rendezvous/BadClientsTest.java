package io.weft.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.Bytes;
import io.weft.trust.Ticket;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class BadClientsTest extends RendezvousFixture {
  @Test
  void junkAndInstantClosesHarmNothing() throws IOException {
    start();
    TestClient before = join("before");
    Random random = new Random(1);
    for (int i = 0; i < 200; i++) {
      byte[] junk = new byte[i % 4 == 0 ? 0 : 105];
      random.nextBytes(junk);
      if (i % 4 == 1) {
        ByteBuffer.wrap(junk).put(new byte[] {22, 3, 3, 0, 100, 1, 0, 0, 96}); // A ClientHello.
      }
      try (Socket socket = dial(server.address())) {
        socket.setSoLinger(i % 8 == 0, 0);
        socket.getOutputStream().write(junk);
      }
    }
    awaitDropped(browse(server.address()));
    before.expectNothing();
    join("after").expectNothing();
    assertEquals(new Rendezvous.Counters(2, 0, 0, 0, 0), server.counters());
  }

  @Test
  void silenceEndsAtTheHandshakeDeadline() throws IOException {
    handshake = BRIEF;
    start();
    awaitDropped(dial(server.address()));
  }

  @Test
  void tooManyHandshakesEvictTheOldestAndNeverANode() throws IOException {
    handshakes = 8;
    start();
    TestClient before = join("before");
    TestClient mute = connect(invite("*"));
    List<Socket> silent = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      silent.add(dial(server.address()));
    }
    join("after").expectNothing();
    before.expectNothing();
    assertBreaks(mute::receive);
    for (Socket socket : silent.subList(0, 50 - 7)) {
      awaitDropped(socket);
    }
  }

  @Test
  void aRendezvousThatRunsOutOfDescriptorsStillAdmitsNodes() throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(
            "sh",
            "-c",
            "ulimit -n 128 && exec \"$@\"",
            "sh",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            Starved.class.getName());
    builder.environment().put("WEFT_TICKET", GRID.rendezvousTicket().encode());
    Process process = builder.redirectErrorStream(true).start();
    own(() -> process.destroyForcibly().waitFor());
    BufferedReader output = process.inputReader(UTF_8);
    InetSocketAddress address =
        new InetSocketAddress(
            InetAddress.ofLiteral("127.0.0.1"), Integer.parseInt(awaitLine(output, "[0-9]+")));
    // Classes come from folders here, and so take descriptors when they are first used.
    register(address, "before");
    awaitDropped(browse(address));
    List<Socket> silent = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      silent.add(dial(address));
    }
    awaitLine(output, ".*ulimit -n.*");
    awaitDropped(silent.getFirst());
    awaitDropped(browse(address)); // It comes after the flood in the kernel's queue.
    register(address, "after");
  }

  /** A rendezvous that prints its port, and runs until its input ends. */
  static final class Starved {
    private Starved() {}

    public static void main(String[] arguments) throws IOException {
      Ticket ticket = Ticket.load(System.getenv("WEFT_TICKET"));
      try (Rendezvous server =
          Rendezvous.start(ticket, new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))) {
        System.out.println(server.address().getPort());
        System.in.readAllBytes();
      }
    }
  }

  private void register(InetSocketAddress address, String name) throws IOException {
    TestClient node = own(new TestClient(address, invite("*")));
    node.send(new Register(name(name), 1, 0, Bytes.EMPTY));
    node.expect(Registered.class);
    node.expectNothing();
  }

  private String awaitLine(BufferedReader output, String regex) throws Exception {
    return threads
        .submit(() -> output.lines().filter(line -> line.matches(regex)).findFirst().orElseThrow())
        .get(60, TimeUnit.SECONDS);
  }

  private Socket browse(InetSocketAddress address) throws IOException {
    Socket socket = dial(address);
    socket.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
    return socket;
  }

  private Socket dial(InetSocketAddress address) throws IOException {
    Socket socket = own(new Socket(address.getAddress(), address.getPort()));
    socket.setSoTimeout(25_000);
    return socket;
  }

  /** Fails with a timeout unless the server ends the connection, after at most a TLS alert. */
  private static void awaitDropped(Socket socket) throws IOException {
    try {
      assertTrue(socket.getInputStream().readAllBytes().length < 32);
    } catch (SocketException reset) {
      // A reset ends it too.
    }
  }
}
