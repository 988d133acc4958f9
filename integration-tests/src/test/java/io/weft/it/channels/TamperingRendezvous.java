package io.weft.it.channels;

import io.weft.NodeName;
import io.weft.authority.Authority;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.lifecycle.Resources;
import io.weft.rendezvous.federation.AddressBook;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A rendezvous with a real ticket, which lets the test do as it likes with each message. */
final class TamperingRendezvous implements AutoCloseable {
  /** A bootstrap message on its way. The first byte of the payload is its kind. */
  static final class Mail {
    static final int HELLO = 1;
    static final int WELCOME = 2;
    static final int SEALED = 3;

    final String from;
    final String to;
    final byte[] payload;

    Mail(String from, String to, byte[] payload) {
      this.from = from;
      this.to = to;
      this.payload = payload;
    }

    int kind() {
      return payload[0];
    }
  }

  interface Tamperer {
    List<Mail> instead(Mail mail) throws Exception;
  }

  final List<Mail> seen = new CopyOnWriteArrayList<>();
  volatile Tamperer tamperer = List::of;

  private final Map<String, BlockingLink> nodes = new ConcurrentHashMap<>();
  private final List<ServerSocketChannel> servers = new ArrayList<>();

  /** Serves one more grid, on a port of its own. Nodes of all its grids can write to each other. */
  InetSocketAddress serve(Authority grid) throws IOException {
    Trust trust = new Trust(grid.rendezvousTicket());
    ServerSocketChannel server =
        ServerSocketChannel.open().bind(new InetSocketAddress(OpenGrid.LOOPBACK, 0));
    servers.add(server);
    background(
        () -> {
          while (true) {
            SocketChannel socket = server.accept();
            background(
                () ->
                    talk(
                        TlsLink.open(
                            new SocketLink(socket), trust.engineForClients(), Deadline.NONE)));
          }
        });
    return (InetSocketAddress) server.getLocalAddress();
  }

  private Void talk(Link tls) throws Exception {
    try (BlockingLink link = new BlockingLink(tls, "a node")) {
      FrameReader frames = new FrameReader(link);
      frames.read(Deadline.NONE); // Identify.
      if (!(BootstrapMessage.decode(frames.read(Deadline.NONE)) instanceof Register register)) {
        return null;
      }
      nodes.put(register.name().toString(), link);
      send(
          link,
          new BootstrapMessage.Registered(
              new InetSocketAddress(OpenGrid.LOOPBACK, 1),
              Instant.now(),
              AddressBook.candidate(register.name(), 0)));
      while (true) {
        if (BootstrapMessage.decode(frames.read(Deadline.NONE)) instanceof Route route) {
          pass(new Mail(register.name().toString(), route.to().toString(), route.payload()));
        }
      }
    }
  }

  private synchronized void pass(Mail original) throws Exception {
    seen.add(original);
    for (Mail mail : tamperer.instead(original)) {
      deliver(mail);
    }
  }

  void deliver(Mail mail) throws IOException {
    send(
        nodes.get(mail.to),
        new BootstrapMessage.Routed(NodeName.parse(mail.from), OpenGrid.LOOPBACK, mail.payload));
  }

  private static void send(BlockingLink link, BootstrapMessage message) throws IOException {
    link.write(FrameReader.frame(message.encode()), Deadline.NONE);
  }

  private static void background(Callable<Void> task) {
    Thread.ofVirtual().start(() -> Resources.closeQuietly(task::call));
  }

  @Override
  public void close() {
    servers.forEach(Resources::closeQuietly);
    nodes.values().forEach(BlockingLink::close);
  }
}
