package io.weft.bench;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.bootstrap.NameClaim;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.limit.Backoff;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Trust;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Loads a rendezvous as a node does: it opens a TLS connection, registers, sends keep-alives and
 * reconnects, all with a real node's {@link BootstrapTiming}. It takes one virtual thread and one
 * descriptor.
 */
final class SimulatedNode implements Runnable {
  /** Is told what happens to a node, on that node's thread. */
  interface Witness {
    void joined();

    void lost();

    void failedToJoin();

    void ponged();

    void received(byte[] payload);
  }

  final NodeName name;

  private final long incarnation = ThreadLocalRandom.current().nextLong();
  private final InetSocketAddress server;
  private final Trust trust;
  private final Witness witness;
  private volatile @Nullable BlockingLink registered;

  SimulatedNode(NodeName name, InetSocketAddress server, Trust trust, Witness witness) {
    this.name = name;
    this.server = server;
    this.trust = trust;
    this.witness = witness;
  }

  /** Stays joined until the thread is interrupted. */
  @Override
  public void run() {
    for (Backoff backoff = BootstrapTiming.rejoining(); ; ) {
      try {
        backoff.pause(Deadline.NONE);
      } catch (InterruptedIOException toldToEnd) {
        return;
      }
      try (BlockingLink link = dial()) {
        FrameReader frames = new FrameReader(link);
        send(link, new NameClaim(name, incarnation, 0, "*").register(trust.ticket()));
        BootstrapMessage answer =
            BootstrapMessage.decode(frames.read(Deadline.after(BootstrapTiming.ANSWER_TIME)));
        if (!(answer instanceof Registered)) {
          throw new IllegalStateException(name + " got " + answer);
        }
        backoff = BootstrapTiming.rejoining();
        serve(link, frames);
      } catch (IOException e) {
        witness.failedToJoin();
      }
    }
  }

  private BlockingLink dial() throws IOException {
    SocketChannel socket = SocketChannel.open();
    try {
      socket.socket().connect(server, Deadline.after(BootstrapTiming.DIAL_TIME).timeoutMillis());
    } catch (IOException e) {
      socket.close();
      throw e;
    }
    return new BlockingLink(
        TlsLink.open(
            new SocketLink(socket),
            trust.engineToRendezvous(),
            Deadline.after(BootstrapTiming.DIAL_TIME)),
        name.toString());
  }

  private void serve(BlockingLink link, FrameReader frames) {
    registered = link;
    witness.joined();
    try {
      while (true) {
        listen(link, frames, Deadline.after(BootstrapTiming.PING_EVERY));
        send(link, new Ping());
      }
    } catch (IOException e) {
      registered = null;
      witness.lost();
    }
  }

  private void listen(BlockingLink link, FrameReader frames, Deadline until) throws IOException {
    try {
      while (true) {
        switch (BootstrapMessage.decode(frames.read(until))) {
          case Routed routed -> witness.received(routed.payload());
          case Ping _ -> send(link, new Pong());
          case Pong _ -> witness.ponged();
          default -> {} // A bounce shows as a message that never arrives.
        }
      }
    } catch (SocketTimeoutException timeToPing) {
      // The caller does.
    }
  }

  /** Sends a message to another node. It is lost if this one is away. */
  void route(NodeName to, byte[] payload) {
    BlockingLink link = registered;
    if (link != null) {
      try {
        send(link, new Route(to, payload));
      } catch (IOException e) {
        link.close(); // The node's own thread reports it.
      }
    }
  }

  private static void send(BlockingLink link, BootstrapMessage message) throws IOException {
    link.write(FrameReader.frame(message.encode()), Deadline.after(BootstrapTiming.ANSWER_TIME));
  }
}
