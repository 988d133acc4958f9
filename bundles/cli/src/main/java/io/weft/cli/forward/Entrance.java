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
public final class Entrance implements Closeable {
  private static final int BACKLOG = 1024;
  private static final long PAUSE_AFTER_FAILURE_MILLIS = 100;

  /** What is done with callers. Neither method may block. */
  interface Handler {
    void admit(SocketEnd caller);

    /** Closes a caller that {@link LocalAccess} has refused. */
    default void refuse(SocketEnd caller) {
      caller.abort();
    }
  }

  private final ServerSocketChannel server;
  private final @Nullable SocketFile file;
  private final SocketAddress address;
  private final LocalAccess access;
  private final Thread acceptor;

  // Guarded by this. Admitted callers are kept in early until there is a handler.
  private final List<SocketEnd> early = new ArrayList<>();
  private @Nullable Handler handler;

  private Entrance(ServerSocketChannel server, @Nullable SocketFile file, LocalAccess access)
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
  public static Entrance open(SocketAddress address, LocalAccess access) throws IOException {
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
      Entrance entrance = new Entrance(server, file, access);
      entrance.acceptor.start();
      return entrance;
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

  FailureLog log() {
    return access.log();
  }

  /** Passes each caller to {@code handler}, until this is closed. */
  void serve(Handler handler) throws IOException, InterruptedException {
    synchronized (this) {
      this.handler = handler;
      early.forEach(handler::admit);
      early.clear();
      notifyAll();
    }
    acceptor.join();
    if (server.isOpen()) {
      throw new IOException("accepting on " + Addresses.text(address) + " has failed");
    }
  }

  private void acceptAll() {
    String label = "a caller's connection to " + Addresses.text(address);
    try {
      while (server.isOpen()) {
        try {
          accept(label);
        } catch (IOException e) {
          if (server.isOpen()) {
            // Descriptors have run out, most likely, and come back as connections end.
            log()
                .add(
                    "cannot accept a caller on " + Addresses.text(address) + ": " + Text.reason(e));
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
    SocketEnd caller = new SocketEnd(socket, label);
    synchronized (this) {
      while (early.size() == BACKLOG) {
        wait();
      }
      if (handler != null && refused) {
        handler.refuse(caller);
      } else if (handler != null) {
        handler.admit(caller);
      } else if (refused || !server.isOpen()) {
        caller.abort();
      } else {
        early.add(caller);
      }
    }
  }

  @Override
  public synchronized void close() {
    Resources.closeQuietly(file);
    Resources.closeQuietly(server);
    early.forEach(SocketEnd::abort);
    early.clear();
    notifyAll();
  }
}
