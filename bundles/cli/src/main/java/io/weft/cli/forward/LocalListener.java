package io.weft.cli.forward;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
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
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The local TCP port or Unix socket of {@code weft forward} or {@code proxy}. From the moment that
 * it is open, one thread accepts clients and looks up their Unix user. That thread leaves all other
 * work to {@link #serve}, because the kernel forgets the user soon after a client closes.
 */
public final class LocalListener implements Closeable {
  private static final int BACKLOG = 1024;
  private static final long PAUSE_AFTER_FAILURE_MILLIS = 100;

  /** Takes the accepted clients. Neither method may block. */
  interface Handler {
    void admit(SocketEnd client);

    /** Closes a client that {@link LocalUserCheck} has refused. */
    default void refuse(SocketEnd client) {
      client.abort();
    }
  }

  private record Accepted(SocketChannel socket, Optional<LocalUserCheck.Refusal> refusal) {}

  private final ServerSocketChannel server;
  private final @Nullable SocketFile file;
  private final SocketAddress address;
  private final LocalUserCheck access;

  // Guarded by this.
  private final Queue<Accepted> pending = new ArrayDeque<>();
  private boolean serving;
  private boolean accepting = true;

  private LocalListener(
      ServerSocketChannel server, @Nullable SocketFile file, LocalUserCheck access)
      throws IOException {
    this.server = server;
    this.file = file;
    this.address = server.getLocalAddress();
    this.access = access;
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
      Threads.startDaemon("weft-accept", listener::acceptAll);
      return listener;
    } catch (IOException e) {
      server.close();
      throw new IOException(
          "cannot listen on %s: %s; choose another address"
              .formatted(SocketAddresses.text(address), Text.reason(e)),
          e);
    }
  }

  /** The default socket would also accept IPv6 clients when it is bound to 0.0.0.0. */
  private static ServerSocketChannel unbound(SocketAddress address) throws IOException {
    if (!(address instanceof InetSocketAddress tcp)) {
      return ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    }
    return tcp.getAddress() instanceof Inet4Address
        ? ServerSocketChannel.open(StandardProtocolFamily.INET)
        : ServerSocketChannel.open();
  }

  /** Returns the bound address, with the port that the kernel chose in place of 0. */
  public SocketAddress address() {
    return address;
  }

  FailureLog log() {
    return access.log();
  }

  /** Passes each client to {@code handler} on this thread, until the listener is closed. */
  void serve(Handler handler) throws IOException, InterruptedException {
    for (Accepted next; (next = take()) != null; ) {
      next.refusal.ifPresent(access::report);
      try {
        SocketEnd client =
            new SocketEnd(next.socket, "a client's connection to " + SocketAddresses.text(address));
        if (next.refusal.isPresent()) {
          handler.refuse(client);
        } else {
          handler.admit(client);
        }
      } catch (IOException e) {
        logAcceptFailure(e);
      }
    }
    if (server.isOpen()) {
      throw new IOException("accepting on " + SocketAddresses.text(address) + " has failed");
    }
  }

  private synchronized @Nullable Accepted take() throws InterruptedException {
    serving = true;
    while (accepting && pending.isEmpty()) {
      wait();
    }
    notifyAll();
    return pending.poll();
  }

  private void acceptAll() {
    try {
      while (server.isOpen()) {
        try {
          SocketChannel socket = server.accept();
          enqueue(new Accepted(socket, access.check(socket.getRemoteAddress(), address)));
        } catch (IOException e) {
          if (server.isOpen()) {
            // The likely cause is a lack of descriptors, which ends as connections close.
            logAcceptFailure(e);
            Thread.sleep(PAUSE_AFTER_FAILURE_MILLIS);
          }
        }
      }
    } catch (InterruptedException e) {
      close();
    } finally {
      synchronized (this) {
        accepting = false;
        notifyAll();
      }
    }
  }

  private synchronized void enqueue(Accepted client) throws InterruptedException {
    while (pending.size() == BACKLOG) {
      wait();
    }
    // Other users must not be able to fill the queue while the node is still joining.
    if (server.isOpen() && (serving || client.refusal.isEmpty())) {
      pending.add(client);
      notifyAll();
    } else {
      client.refusal.ifPresent(access::report);
      reset(client);
    }
  }

  private static void reset(Accepted client) {
    Resources.closeQuietly(() -> new SocketEnd(client.socket, "a client").abort());
  }

  private void logAcceptFailure(IOException failure) {
    String where = SocketAddresses.text(address);
    log().add("cannot accept a client on " + where + ": " + Text.reason(failure));
  }

  @Override
  public synchronized void close() {
    Resources.closeQuietly(file);
    Resources.closeQuietly(server);
    pending.forEach(LocalListener::reset);
    pending.clear();
    notifyAll();
  }
}
