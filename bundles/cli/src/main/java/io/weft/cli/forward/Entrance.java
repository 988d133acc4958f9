package io.weft.cli.forward;

import io.weft.support.Resources;
import io.weft.support.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The TCP port or Unix socket at which programs call. */
public final class Entrance implements Closeable {
  private static final int BACKLOG = 1024;
  private static final long PAUSE_AFTER_FAILURE_MILLIS = 100;

  private final ServerSocketChannel server;
  private final @Nullable SocketFile file;
  private final SocketAddress address;

  private Entrance(ServerSocketChannel server, @Nullable SocketFile file) throws IOException {
    this.server = server;
    this.file = file;
    this.address = server.getLocalAddress();
  }

  /** Starts to listen. The process's umask decides who can open a Unix socket. */
  public static Entrance open(SocketAddress address) throws IOException {
    ServerSocketChannel server = unbound(address);
    try {
      if (address instanceof UnixDomainSocketAddress unix) {
        return new Entrance(server, SocketFile.bind(server, unix, BACKLOG));
      }
      return new Entrance(server.bind(address, BACKLOG), null);
    } catch (IOException e) {
      server.close();
      throw new IOException(
          "cannot listen on %s: %s; choose another address"
              .formatted(Addresses.text(address), Text.reason(e)),
          e);
    }
  }

  /** The default kind of socket would take IPv6 callers too when it is bound to 0.0.0.0. */
  private static ServerSocketChannel unbound(SocketAddress address) throws IOException {
    if (!(address instanceof InetSocketAddress tcp)) {
      return ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    }
    return tcp.getAddress() instanceof Inet4Address
        ? ServerSocketChannel.open(StandardProtocolFamily.INET)
        : ServerSocketChannel.open();
  }

  /** Returns where it listens, with the port that it was given in place of 0. */
  public SocketAddress address() {
    return address;
  }

  /** Passes each caller to {@code handler}, which must not block, until this is closed. */
  void serve(FailureLog log, Consumer<SocketEnd> handler) throws InterruptedException {
    String label = "a caller's connection to " + Addresses.text(address);
    while (server.isOpen()) {
      try {
        SocketChannel caller = server.accept();
        handler.accept(new SocketEnd(caller, label));
      } catch (IOException e) {
        if (server.isOpen()) {
          // Descriptors have run out, most likely, and come back as connections end.
          log.add("cannot accept a caller on " + Addresses.text(address) + ": " + Text.reason(e));
          Thread.sleep(PAUSE_AFTER_FAILURE_MILLIS);
        }
      }
    }
  }

  @Override
  public void close() {
    Resources.closeQuietly(file);
    Resources.closeQuietly(server);
  }
}
