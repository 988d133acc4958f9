package io.weft.cli.forward;

import io.weft.internal.limit.Backoff;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Connects to a program's TCP port or Unix socket, with a timeout. It throws {@link
 * ConnectException} if nothing listens there.
 */
final class LocalDialer {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private LocalDialer() {}

  /** A name is looked up each time, and its addresses are tried in order. */
  static SocketChannel dial(SocketAddress address) throws IOException {
    try {
      return address instanceof InetSocketAddress tcp
          ? dialEach(tcp)
          : dialUnix((UnixDomainSocketAddress) address);
    } catch (UnsupportedOperationException | IllegalArgumentException e) {
      throw new IOException("this host cannot use such an address", e);
    } catch (SocketTimeoutException e) {
      throw new IOException("no answer within " + TIMEOUT.toSeconds() + " s", e);
    }
  }

  /** Returns whether something accepts a connection, which is closed at once. */
  static boolean answers(SocketAddress address) {
    try (SocketChannel _ = dial(address)) {
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static SocketChannel dialEach(InetSocketAddress address) throws IOException {
    if (!address.isUnresolved()) {
      return dialTcp(address);
    }
    IOException failure = new UnknownHostException("the name has no address");
    for (InetAddress host : InetAddress.getAllByName(address.getHostString())) {
      try {
        return dialTcp(new InetSocketAddress(host, address.getPort()));
      } catch (IOException e) {
        // Keep the first error: "localhost" may end with an IPv6 address that this host lacks.
        failure = failure instanceof UnknownHostException ? e : failure;
      }
    }
    throw failure;
  }

  private static SocketChannel dialTcp(InetSocketAddress address) throws IOException {
    SocketChannel socket = SocketChannel.open();
    try {
      socket.socket().connect(address, (int) TIMEOUT.toMillis());
      return checkNotSelf(socket);
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  /** Dials without blocking. On loopback that is done when it returns, unless the queue is full. */
  static CompletableFuture<SocketChannel> dialAsync(InetSocketAddress address) throws IOException {
    SocketChannel socket =
        address.getAddress() instanceof Inet4Address
            ? SocketChannel.open(StandardProtocolFamily.INET)
            : SocketChannel.open();
    try {
      socket.configureBlocking(false);
      return socket.connect(address) || socket.finishConnect()
          ? CompletableFuture.completedFuture(checkNotSelf(socket))
          : OffLoopCalls.run("weft-expose-dial", () -> awaitConnected(socket));
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  private static SocketChannel awaitConnected(SocketChannel socket) throws IOException {
    Deadline deadline = Deadline.after(TIMEOUT);
    Backoff backoff = new Backoff(Duration.ofMillis(1), Duration.ofMillis(100));
    try {
      while (!socket.finishConnect()) {
        if (deadline.expired()) {
          throw new IOException("no answer within " + TIMEOUT.toSeconds() + " s");
        }
        backoff.pause(deadline);
      }
      return checkNotSelf(socket);
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /** The kernel may choose a closed port as the source too, and TCP then connects to itself. */
  private static SocketChannel checkNotSelf(SocketChannel socket) throws IOException {
    if (socket.getLocalAddress().equals(socket.getRemoteAddress())) {
      socket.setOption(StandardSocketOptions.SO_LINGER, 0);
      throw new ConnectException("Connection refused");
    }
    return socket;
  }

  /**
   * A non-blocking connect fails while the listener's queue is full. The JDK reports that, and an
   * absent file, as a plain {@link SocketException}.
   */
  private static SocketChannel dialUnix(UnixDomainSocketAddress address) throws IOException {
    Deadline deadline = Deadline.after(TIMEOUT);
    Backoff backoff = new Backoff(Duration.ofMillis(4), Duration.ofMillis(100));
    while (true) {
      SocketChannel socket = SocketChannel.open(StandardProtocolFamily.UNIX);
      try {
        socket.configureBlocking(false);
        if (socket.connect(address) || socket.finishConnect()) {
          return socket;
        }
        throw new SocketException("the connection is pending");
      } catch (IOException e) {
        socket.close();
        if (Files.notExists(address.getPath())) {
          throw new ConnectException(e.getMessage());
        }
        if (e.getClass() != SocketException.class || deadline.expired()) {
          throw e;
        }
      }
      backoff.pause(deadline);
    }
  }
}
