package io.weft.rendezvous.session;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.TaskGroup;
import io.weft.spi.Link;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Accepts TCP connections. Each gets a virtual thread, and interrupting that thread ends the
 * connection.
 *
 * <p>Connections are accepted no faster than they can be served. The rest wait in the kernel's
 * backlog, where they cost nothing, use none of their handshake timeout, and do not slow registered
 * nodes.
 */
public final class ConnectionAcceptor implements Closeable {
  /**
   * The backlog is short, so that even a cold and busy server drains it within a node's timeout.
   * With a long one, a restarted server would only accept clients that have already given up. The
   * kernel drops further SYNs, and the clients retransmit them.
   */
  private static final int BACKLOG = 256;

  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(50);

  private final ServerSocketChannel listener;
  private final InetSocketAddress address;
  private final PendingHandshakes handshakes;
  private final ConnectionDispatcher dispatcher;
  private final Thread accepting;
  private final TaskGroup serving = new TaskGroup();

  private ConnectionAcceptor(ServerSocketChannel listener, ConnectionDispatcher dispatcher)
      throws IOException {
    this.listener = listener;
    this.address = (InetSocketAddress) listener.getLocalAddress();
    this.handshakes = dispatcher.handshakes();
    this.dispatcher = dispatcher;
    // A platform thread: threads started by a virtual one would overtake those already queued.
    this.accepting =
        Threads.daemons("weft-rendezvous")
            .newThread(() -> Threads.retryIfOutOfMemory(this::acceptAll));
  }

  public static ConnectionAcceptor start(InetSocketAddress listen, ConnectionDispatcher dispatcher)
      throws IOException {
    ServerSocketChannel listener = ServerSocketChannel.open();
    ConnectionAcceptor acceptor;
    try {
      listener.setOption(StandardSocketOptions.SO_REUSEADDR, true);
      listener.bind(
          listen.isUnresolved()
              ? new InetSocketAddress(listen.getHostString(), listen.getPort())
              : listen,
          BACKLOG);
      acceptor = new ConnectionAcceptor(listener, dispatcher);
    } catch (IOException e) {
      listener.close();
      throw new IOException(
          "cannot listen on %s: %s; choose another address or port"
              .formatted(Text.hostPort(listen), Text.reason(e)),
          e);
    }
    acceptor.accepting.start();
    return acceptor;
  }

  public InetSocketAddress address() {
    return address;
  }

  private void acceptAll() {
    while (listener.isOpen()) {
      try {
        handshakes.awaitRoom();
        serve(listener.accept());
      } catch (IOException e) {
        if (listener.isOpen()) {
          handshakes.shrink(e);
          LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
        }
      }
    }
  }

  private void serve(SocketChannel socket) {
    InetSocketAddress from = (InetSocketAddress) socket.socket().getRemoteSocketAddress();
    Link link;
    try {
      link = new SocketLink(socket);
    } catch (IOException e) {
      LOG.debug("dropped " + Text.hostPort(from) + ": " + Text.reason(e));
      return;
    }
    Semaphore running = new Semaphore(0);
    serving.start(
        "client",
        () -> {
          try {
            handshakes.add();
            running.release();
            dispatcher.serve(link, from);
          } finally {
            handshakes.remove();
            running.release(); // In case the thread has failed before it was counted.
          }
        });
    running.acquireUninterruptibly();
  }

  @Override
  public void close() {
    Resources.closeQuietly(listener);
    Threads.join(accepting);
    serving.close();
  }
}
