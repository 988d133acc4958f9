package io.weft.cli.forward;

import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The local TCP port or Unix socket of {@code weft forward} or {@code proxy}. From the moment that
 * it is open, one thread accepts clients and looks up their Unix user. It does that for all that
 * are queued before any is served, because the kernel forgets the user soon after a client closes.
 */
public final class LocalListener implements Closeable {
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

  /** Takes the accepted clients. */
  interface Handler {
    void admit(SocketEnd client);

    /** Closes a client that {@link LocalUserCheck} has refused, on a thread that may block. */
    default void refuse(SocketEnd client) {
      client.abort();
    }
  }

  private record Accepted(
      SocketChannel socket, Optional<LocalUserCheck.Refusal> refusal, boolean mayUseFile) {
    boolean isAdmitted() {
      return refusal.isEmpty() && mayUseFile;
    }
  }

  private record Server(Executor executor, Handler handler) {}

  private final CleanupStack sockets;
  private final Selector selector;
  private final SocketAddress address;
  private final @Nullable SocketFile file;
  private final LocalUserCheck access;
  private final String clientLabel;

  /** For the accepting thread. */
  private final Queue<Accepted> batch = new ArrayDeque<>();

  // Guarded by this.
  private final Queue<Accepted> pending = new ArrayDeque<>();
  private @Nullable Server server;
  private boolean closed;

  private LocalListener(
      List<ServerSocketChannel> servers,
      @Nullable SocketFile file,
      LocalUserCheck access,
      CleanupStack sockets)
      throws IOException {
    this.sockets = sockets;
    this.selector = sockets.own(Selector.open());
    this.address = servers.getFirst().getLocalAddress();
    this.file = file;
    this.access = access;
    this.clientLabel = "a client's connection to " + SocketAddresses.text(address);
    for (ServerSocketChannel port : servers) {
      port.configureBlocking(false)
          .register(selector, SelectionKey.OP_ACCEPT, port.getLocalAddress());
    }
  }

  /** Starts to listen. {@code localhost} stands for both loopback addresses. */
  public static LocalListener open(SocketAddress address, LocalUserCheck access)
      throws IOException {
    CleanupStack sockets = new CleanupStack();
    try {
      List<ServerSocketChannel> servers;
      SocketFile file = null;
      if (address instanceof UnixDomainSocketAddress unix) {
        servers = List.of(sockets.own(ServerSocketChannel.open(StandardProtocolFamily.UNIX)));
        file = sockets.own(SocketFile.bind(servers.getFirst(), unix, access.isShared()));
      } else {
        servers = ServerSockets.bind((InetSocketAddress) address);
        servers.forEach(sockets::add);
      }
      LocalListener listener = new LocalListener(servers, file, access, sockets);
      Threads.startDaemon("weft-accept", () -> Threads.retryIfOutOfMemory(listener::acceptAll));
      return listener;
    } catch (IOException e) {
      sockets.close();
      throw e;
    }
  }

  /** Returns the first bound address, with the port that the kernel chose in place of 0. */
  public SocketAddress address() {
    return address;
  }

  /**
   * Passes each client to {@code handler} from now on, and first those that have waited.
   *
   * @param executor runs the calls for admitted clients, and must not block
   */
  synchronized void serve(Executor executor, Handler handler) {
    Server started = new Server(executor, handler);
    server = started;
    pending.forEach(client -> dispatch(client, started));
    pending.clear();
    notifyAll();
  }

  private void acceptAll() {
    try {
      while (true) {
        IOException failure = null;
        try {
          acceptQueued();
        } catch (IOException e) {
          failure = e;
        } finally {
          handOver();
        }
        if (failure != null && selector.isOpen()) {
          // The likely cause is a lack of descriptors, which ends as connections close.
          logAcceptFailure(failure);
          Thread.sleep(PAUSE_AFTER_FAILURE);
        }
      }
    } catch (ClosedSelectorException | InterruptedException e) {
      close();
    }
  }

  /** Waits for a client, and then accepts and checks all that are queued. */
  private void acceptQueued() throws IOException {
    List<SelectionKey> ready = new ArrayList<>();
    selector.select(ready::add);
    for (SelectionKey key : ready) {
      ServerSocketChannel queue = (ServerSocketChannel) key.channel();
      SocketAddress port = (SocketAddress) key.attachment();
      SocketChannel socket;
      for (int n = 0; n < ServerSockets.BACKLOG && (socket = queue.accept()) != null; n++) {
        batch.add(
            new Accepted(
                socket, access.check(socket.getRemoteAddress(), port), mayUseFile(socket)));
      }
    }
  }

  private boolean mayUseFile(SocketChannel client) {
    try {
      return file == null || file.admits(client);
    } catch (IOException e) {
      logAcceptFailure(e);
      return false;
    }
  }

  private synchronized void handOver() throws InterruptedException {
    for (Accepted client; (client = batch.peek()) != null; batch.remove()) {
      while (pending.size() == ServerSockets.BACKLOG) {
        wait();
      }
      if (!closed && server != null) {
        dispatch(client, server);
      } else if (!closed && client.isAdmitted()) {
        pending.add(client);
      } else {
        // Other users must not be able to fill the queue while the node is still joining.
        deliverInBackground(client, SocketEnd::abort);
      }
    }
  }

  private void dispatch(Accepted client, Server to) {
    if (client.isAdmitted()) {
      to.executor.execute(() -> deliver(client, to.handler));
    } else {
      deliverInBackground(client, to.handler);
    }
  }

  private void deliverInBackground(Accepted client, Handler to) {
    Threads.startVirtual("weft-client", () -> deliver(client, to));
  }

  private void deliver(Accepted accepted, Handler to) {
    accepted.refusal.ifPresent(access::report);
    try {
      SocketEnd client = new SocketEnd(accepted.socket, clientLabel);
      if (accepted.isAdmitted()) {
        to.admit(client);
      } else {
        to.refuse(client);
      }
    } catch (IOException e) {
      Threads.startVirtual("weft-forward-log", () -> logAcceptFailure(e));
    }
  }

  private void logAcceptFailure(IOException failure) {
    access.log().add("cannot accept a client on " + this + ": " + Text.reason(failure));
  }

  /** Frees the address, and resets the clients that no handler has taken. */
  @Override
  public synchronized void close() {
    closed = true;
    sockets.close();
    pending.forEach(client -> deliver(client, SocketEnd::abort));
    pending.clear();
    notifyAll();
  }

  @Override
  public String toString() {
    return SocketAddresses.text(address);
  }
}
