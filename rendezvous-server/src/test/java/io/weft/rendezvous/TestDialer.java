package io.weft.rendezvous;

import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Deadline;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The way from one server to a peer on loopback, which a test can cut. */
final class TestDialer implements Rendezvous.Dialer {
  private final List<SocketChannel> sockets = new CopyOnWriteArrayList<>();
  private volatile boolean up = true;
  private volatile boolean silent;

  @Override
  public synchronized Link dial(InetSocketAddress address, Deadline deadline) throws IOException {
    if (!up) {
      throw new ConnectException("the network is down");
    }
    SocketChannel socket = SocketChannel.open(address);
    sockets.add(socket);
    return new FilterLink(new SocketLink(socket)) {
      @Override
      public int write(ByteBuffer src) throws IOException {
        if (!silent) {
          return below.write(src);
        }
        int count = src.remaining();
        src.position(src.limit());
        return count;
      }
    };
  }

  /** Returns how many connections have been made over it. */
  int dials() {
    return sockets.size();
  }

  /** Refuses new connections, and leaves the open ones alone. */
  synchronized void block() {
    up = false;
  }

  /** Drops what the dialling server sends, and tells nobody. */
  void silence() {
    block();
    silent = true;
  }

  synchronized void cut() {
    block();
    for (SocketChannel socket : sockets) {
      Resources.closeQuietly(socket::shutdownInput);
    }
  }

  void restore() {
    silent = false;
    up = true;
  }
}
