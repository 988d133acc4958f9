package io.weft.cli.vnet;

import io.weft.VirtualAddresses;
import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The loopback ports to which programs connect while the agent asks the far end. Thread-safe.
 *
 * <p>Such a port listens with a full backlog and never accepts, so Linux drops each SYN and the
 * program's socket stays in SYN_SENT, as on a real network. To complete the connect, the agent
 * dials the program's socket from that port, which is TCP's simultaneous open. To refuse it, the
 * agent closes the port, and the next SYN is answered with a reset. No other user can be served,
 * since the agent only ever dials.
 */
final class PendingPorts implements Closeable {
  /** 127.87.0.1, by which the shim recognizes these ports. */
  private static final Inet4Address ADDRESS = VirtualAddresses.fromInt(0x7f570001);

  private static final int MAX_IDLE = 64;
  private static final int BACKLOG = 1;
  private static final int FILL_TIMEOUT_MILLIS = 500;
  private static final int DIAL_TIMEOUT_MILLIS = 10_000;

  // Guarded by this.
  private final Deque<ServerSocketChannel> idle = new ArrayDeque<>();
  private boolean closed;

  /** A port for one connect. Closing it refuses the connect, unless that was completed. */
  final class Lease implements Closeable {
    private final ServerSocketChannel listener;
    private final TcpEndpoint endpoint;
    private boolean completed;

    private Lease(ServerSocketChannel listener) {
      this.listener = listener;
      this.endpoint = new TcpEndpoint(ADDRESS, listener.socket().getLocalPort());
    }

    TcpEndpoint endpoint() {
      return endpoint;
    }

    /** Completes the connect of the socket at {@code program}, and returns the agent's end. */
    SocketChannel complete(TcpEndpoint program) throws IOException {
      SocketChannel socket = openResetting();
      try {
        socket.setOption(StandardSocketOptions.SO_REUSEPORT, true);
        socket.bind(endpoint.toSocketAddress());
        socket.socket().connect(program.toSocketAddress(), DIAL_TIMEOUT_MILLIS);
      } catch (IOException e) {
        socket.close();
        throw e;
      }
      completed = true;
      return socket;
    }

    @Override
    public void close() {
      if (!completed || !keep(listener)) {
        Resources.closeQuietly(listener);
      }
    }
  }

  /** Opens a socket whose peer gets a reset, and no clean end, if this process dies. */
  static SocketChannel openResetting() throws IOException {
    return SocketChannel.open(StandardProtocolFamily.INET)
        .setOption(StandardSocketOptions.SO_LINGER, 0);
  }

  Lease lease() throws IOException {
    ServerSocketChannel listener;
    synchronized (this) {
      listener = idle.pollFirst();
    }
    return new Lease(listener != null ? listener : open());
  }

  private synchronized boolean keep(ServerSocketChannel listener) {
    return !closed && idle.size() < MAX_IDLE && idle.add(listener);
  }

  /** SO_REUSEPORT lets only sockets of this user share the port. */
  private static ServerSocketChannel open() throws IOException {
    ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.INET);
    try {
      listener.setOption(StandardSocketOptions.SO_REUSEPORT, true);
      listener.bind(new InetSocketAddress(ADDRESS, 0), BACKLOG);
      // Linux queues one connection more than the backlog, and keeps them after they are reset.
      for (int i = 0; i <= BACKLOG; i++) {
        try (SocketChannel filler = openResetting()) {
          filler.socket().connect(listener.getLocalAddress(), FILL_TIMEOUT_MILLIS);
        } catch (SocketTimeoutException alreadyFull) {
          break;
        }
      }
      return listener;
    } catch (IOException e) {
      listener.close();
      throw e;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(Resources::closeQuietly);
    idle.clear();
  }
}
