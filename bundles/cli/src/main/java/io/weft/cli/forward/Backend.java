package io.weft.cli.forward;

import io.weft.internal.lifecycle.Resources;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The local program behind an exposed service. */
record Backend(SocketAddress address) {
  private static final int CONNECT_SECONDS = 10;

  /** Connects. A name is looked up each time, and its addresses are tried in order. */
  SocketEnd dial() throws IOException {
    if (!(address instanceof InetSocketAddress tcp)) {
      return connect(SocketChannel.open(StandardProtocolFamily.UNIX), address);
    }
    IOException failure = new UnknownHostException("the name has no address");
    for (InetAddress host : InetAddress.getAllByName(tcp.getHostString())) {
      try {
        return connect(SocketChannel.open(), new InetSocketAddress(host, tcp.getPort()));
      } catch (IOException e) {
        // Keep the first error: "localhost" may end with an IPv6 address that this host lacks.
        failure = failure instanceof UnknownHostException ? e : failure;
      }
    }
    throw failure;
  }

  /** A Unix socket has no timed connect, so a timer closes either kind. */
  private SocketEnd connect(SocketChannel socket, SocketAddress to) throws IOException {
    CompletableFuture<Boolean> connected = new CompletableFuture<>();
    var _ =
        connected
            .completeOnTimeout(false, CONNECT_SECONDS, TimeUnit.SECONDS)
            .thenAccept(inTime -> Resources.closeQuietly(inTime ? null : socket));
    try {
      socket.connect(to);
      connected.complete(true);
      return new SocketEnd(socket, "the connection to " + this);
    } catch (ClosedChannelException e) {
      throw new SocketTimeoutException("no answer within " + CONNECT_SECONDS + " s");
    } catch (UnsupportedOperationException | IllegalArgumentException e) {
      throw new IOException("this host cannot use such an address", e);
    } finally {
      connected.complete(false);
    }
  }

  @Override
  public String toString() {
    return SocketAddresses.text(address);
  }
}
