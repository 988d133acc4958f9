package io.weft.cli.forward;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The TCP port or Unix socket at which programs call. It accepts from the moment that it is open,
 * since a caller's user must be looked up before the caller closes.
 */
public final class LocalListener implements Closeable {
  private static final int BACKLOG = 1024;
  private static final long PAUSE_AFTER_FAILURE_MILLIS = 100;

  /** What is done with callers. Neither method may block. */
  interface Handler {
    void admit(SocketEnd client);

    /** Closes a caller that {@link LocalUserCheck} has refused. */
    default void refuse(SocketEnd client) {
      client.abort();
    }
  }

  private final ServerSocketChannel server;
  private final @Nullable SocketFile file;
  private final SocketAddress address;
  private final LocalUserCheck access;
  private final Thread acceptor;

  // Guarded by this. Admitted callers are kept in early until there is a handler.
  private final List<SocketEnd> pending = new ArrayList<>();
  private @Nullable Handler handler;

  private LocalListener(
      ServerSocketChannel server, @Nullable SocketFile file, LocalUserCheck access)
      throws IOException {
    this.server = server;
    this.file = file;
    this.address = server.getLocalAddress();
    this.access = access;
    this.acceptor = Thread.ofPlatform().daemon().name("weft-accept").unstarted(this::acceptAll);
  }

  /**
   * Starts to listen. The process's umask decides who can open a Unix socket that is not shared.
   */
  public static LocalListener open(SocketAddress address, LocalUserCheck access)
      throws IOException {
    ServerSocketChannel server = unbound(address);
    try {
      SocketFile file = null;
      if (address instanceof UnixDomainSocketAddress unix) {
        file = SocketFile.bind(server, unix, BACKLOG);
        if (access.isShared()) {
          Files.setPosixFilePermissions(
              unix.getPath(), PosixFilePermissions.fromString("rw-rw-rw-"));
        }
      } else {
        server.bind(address, BACKLOG);
      }
      LocalListener listener = new LocalListener(server, file, access);
      listener.acceptor.start();
      return listener;
    } catch (IOException e) {
      server.close();
      throw new IOException(
          "cannot listen on %s: %s; choose another address"
              .formatted(SocketAddresses.text(address), Text.reason(e)),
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

  FailureLog log() {
    return access.log();
  }

  /** Passes each caller to {@code handler}, until this is closed. */
  void serve(Handler handler) throws IOException, InterruptedException {
    synchronized (this) {
      this.handler = handler;
      pending.forEach(handler::admit);
      pending.clear();
      notifyAll();
    }
    acceptor.join();
    if (server.isOpen()) {
      throw new IOException("accepting on " + SocketAddresses.text(address) + " has failed");
    }
  }

  private void acceptAll() {
    String label = "a caller's connection to " + SocketAddresses.text(address);
    try {
      while (server.isOpen()) {
        try {
          accept(label);
        } catch (IOException e) {
          if (server.isOpen()) {
            // Descriptors have run out, most likely, and come back as connections end.
            log()
                .add(
                    "cannot accept a caller on "
                        + SocketAddresses.text(address)
                        + ": "
                        + Text.reason(e));
            Thread.sleep(PAUSE_AFTER_FAILURE_MILLIS);
          }
        }
      }
    } catch (InterruptedException e) {
      close();
    }
  }

  private void accept(String label) throws IOException, InterruptedException {
    SocketChannel socket = server.accept();
    boolean refused = access.whyRefused(socket.getRemoteAddress(), address).isPresent();
    SocketEnd client = new SocketEnd(socket, label);
    synchronized (this) {
      while (pending.size() == BACKLOG) {
        wait();
      }
      if (handler != null && refused) {
        handler.refuse(client);
      } else if (handler != null) {
        handler.admit(client);
      } else if (refused || !server.isOpen()) {
        client.abort();
      } else {
        pending.add(client);
      }
    }
  }

  @Override
  public synchronized void close() {
    Resources.closeQuietly(file);
    Resources.closeQuietly(server);
    pending.forEach(SocketEnd::abort);
    pending.clear();
    notifyAll();
  }
}
