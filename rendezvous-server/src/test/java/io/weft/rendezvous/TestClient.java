package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.bootstrap.NameClaim;
import io.weft.internal.framing.FrameReader;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLEngine;

/** A client that speaks the bootstrap protocol over real TLS, one message at a time. */
final class TestClient implements Closeable {
  final BlockingLink link;
  final InetSocketAddress localAddress;
  private final FrameReader frames;
  private final SSLEngine engine;

  TestClient(InetSocketAddress server, Ticket ticket) throws IOException {
    this(server, new Trust(ticket).engineToRendezvous());
  }

  TestClient(InetSocketAddress server, SSLEngine engine) throws IOException {
    this.engine = engine;
    SocketChannel socket = SocketChannel.open(server);
    localAddress = (InetSocketAddress) socket.getLocalAddress();
    link = new BlockingLink(TlsLink.open(new SocketLink(socket), engine, soon()), "the test link");
    frames = new FrameReader(link);
  }

  static Deadline soon() {
    return Deadline.after(Duration.ofSeconds(25));
  }

  void send(BootstrapMessage message) throws IOException {
    link.write(FrameReader.frame(message.encode()), soon());
  }

  /** Asks for a name, with the signature of that ticket. */
  void register(Ticket ticket, NodeName name, long incarnation, long attempt) throws IOException {
    send(new NameClaim(name, incarnation, attempt, serverSite(ticket)).register(ticket));
  }

  /** Asks for a name as a process that has had that virtual address, and returns the new one. */
  Inet4Address register(Ticket ticket, NodeName name, long attempt, Optional<Inet4Address> held)
      throws IOException {
    send(new NameClaim(name, 7, attempt, serverSite(ticket)).register(ticket).holding(held));
    return expect(BootstrapMessage.Registered.class).virtualAddress();
  }

  /** Returns the names in the answer to a request for nodes. */
  List<String> ask(BootstrapMessage request) throws IOException {
    send(request);
    return expect(BootstrapMessage.NodeList.class).entries().stream()
        .map(entry -> entry.name().toString())
        .toList();
  }

  private String serverSite(Ticket ticket) throws IOException {
    try {
      byte[] shown = engine.getSession().getPeerCertificates()[0].getEncoded();
      return new Trust(ticket).verify(List.of(shown)).site();
    } catch (CertificateException e) {
      throw new IOException(e);
    }
  }

  BootstrapMessage receive() throws IOException {
    return BootstrapMessage.decode(frames.read(soon()));
  }

  <T extends BootstrapMessage> T expect(Class<T> type) throws IOException {
    return assertInstanceOf(type, receive());
  }

  void expectRefusal(String phrase) throws IOException {
    String reason = expect(Refused.class).reason();
    assertTrue(reason.contains(phrase), reason);
    assertThrows(EOFException.class, this::receive);
  }

  void expectBounce(String phrase) throws IOException {
    Undeliverable bounce = expect(Undeliverable.class);
    assertFalse(bounce.absent());
    assertTrue(bounce.reason().contains(phrase), bounce.reason());
  }

  /** Shows that all sent so far has been handled, and that nothing else was on its way here. */
  void expectNothing() throws IOException {
    send(new Ping());
    expect(Pong.class);
  }

  @Override
  public void close() {
    link.close();
  }
}
