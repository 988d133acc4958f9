package io.weft.component.splice;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * TCP hole punching: dials one address from a fixed port until a simultaneous open succeeds. A NAT
 * that answers with a reset closes the hole again, so each refusal is followed by a new dial. A
 * listener on the same port accepts a dial of the peer that arrives between two.
 */
final class HolePuncher implements Closeable {
  /** With {@link #MAX_DIALS} this covers a second's skew, however soon refusals come. */
  private static final Duration SHORTEST_DIAL = Duration.ofMillis(2);

  private static final int MAX_DIALS = 500;

  private final InetSocketAddress local;
  private final InetSocketAddress remote;
  private final Selector selector;
  private @Nullable ServerSocketChannel listener;
  private @Nullable SocketChannel dialling;
  private Deadline nextDial = Deadline.after(Duration.ZERO);
  private int dials;
  private String outcome = "no answer";

  HolePuncher(InetSocketAddress local, InetSocketAddress remote) throws IOException {
    this.local = local;
    this.remote = remote;
    this.selector = Selector.open();
  }

  /** Returns a socket that is connected to the remote address, or null at the deadline. */
  @Nullable SocketChannel punch(Deadline deadline) throws IOException {
    ServerSocketChannel server = listener != null ? listener : listen();
    while (!deadline.expired()) {
      SocketChannel socket = accept(server);
      socket = socket != null ? socket : dial();
      if (socket != null) {
        return socket;
      }
      boolean pausing = dialling == null && dials < MAX_DIALS;
      selector.select(_ -> {}, (pausing ? nextDial : deadline).timeoutMillis());
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted");
      }
    }
    return null;
  }

  private ServerSocketChannel listen() throws IOException {
    ServerSocketChannel server = ServerSocketChannel.open();
    listener = server;
    NatMapping.bind(server, local);
    server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    return server;
  }

  private @Nullable SocketChannel accept(ServerSocketChannel server) throws IOException {
    SocketChannel socket = server.accept();
    if (socket != null && !remote.equals(socket.getRemoteAddress())) {
      socket.close();
      return null;
    }
    return socket;
  }

  /** Continues the current dial, or starts the next. */
  private @Nullable SocketChannel dial() throws IOException {
    SocketChannel socket = dialling;
    if (socket == null && (dials == MAX_DIALS || !nextDial.expired())) {
      return null;
    }
    try {
      socket = socket != null ? socket : startDial();
      if (!socket.finishConnect()) {
        return null;
      }
      socket.keyFor(selector).cancel();
      dialling = null;
      return socket;
    } catch (SocketException e) {
      outcome = Text.reason(e);
      Resources.closeQuietly(dialling);
      dialling = null;
      selector.selectNow(_ -> {}); // Only this really closes the socket, and frees its address.
      return null;
    }
  }

  private SocketChannel startDial() throws IOException {
    dials++;
    nextDial = Deadline.after(SHORTEST_DIAL);
    SocketChannel socket = SocketChannel.open();
    dialling = socket;
    NatMapping.bind(socket, local);
    socket.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT);
    socket.connect(remote);
    return socket;
  }

  /** Returns the number of dials and the last outcome, for an error message. */
  String report() {
    return "%s from %s to %s: %s"
        .formatted(
            dials == 1 ? "1 dial" : dials + " dials",
            Text.hostPort(local),
            Text.hostPort(remote),
            outcome);
  }

  @Override
  public void close() {
    Resources.closeQuietly(selector);
    Resources.closeQuietly(listener);
    Resources.closeQuietly(dialling);
  }
}
