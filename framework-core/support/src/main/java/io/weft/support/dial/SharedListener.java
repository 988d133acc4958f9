package io.weft.support.dial;

import static java.util.Objects.requireNonNull;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.net.PortRange;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A node's listening TCP sockets, which all of its drivers share. It authenticates each accepted
 * socket with a {@link DialHandshake}, and hands it to the negotiation that expects it.
 */
final class SharedListener implements Closeable {
  /** Above this the oldest unauthenticated socket is closed, so silent clients block nobody. */
  private static final int MAX_UNAUTHENTICATED = 512;

  private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);
  private static final long PAUSE_AFTER_FAILED_ACCEPT_NANOS = 100_000_000;

  private final PortRange ports;
  private final Map<String, ExpectedDial> expected = new ConcurrentHashMap<>();

  // Guarded by this. The socket for all addresses has the empty key.
  private final Map<Optional<InetAddress>, ServerSocketChannel> servers = new HashMap<>();
  private final LinkedHashSet<SocketChannel> unauthenticated = new LinkedHashSet<>();
  private boolean closed;

  SharedListener(PortRange ports) {
    this.ports = ports;
  }

  static SharedListener of(Host host) throws IOException {
    return host.share(
        SharedListener.class,
        () ->
            new SharedListener(
                host.settingsOf(host.directDriver())
                    .find("ports")
                    .map(PortRange::parse)
                    .orElse(PortRange.ANY)));
  }

  /** Returns where this node can be dialled now, the nearest kinds of address first. */
  synchronized List<InetSocketAddress> addresses(Host host) throws IOException {
    List<InetSocketAddress> addresses = new ArrayList<>();
    IOException failure = new BindException("this host has no address to listen on");
    for (InetAddress address : host.addresses()) {
      try {
        ServerSocketChannel server = server(host.interfacesLimited() ? address : null);
        addresses.add(new InetSocketAddress(address, server.socket().getLocalPort()));
      } catch (BindException e) {
        failure = e;
      }
    }
    if (addresses.isEmpty()) {
      throw failure;
    }
    // A user who names the ports may also have set up port forwarding on a NAT.
    InetSocketAddress outside =
        ports.equals(PortRange.ANY) || host.gateway().isPresent()
            ? null
            : new InetSocketAddress(host.observedAddress(), addresses.getLast().getPort());
    addresses.sort(
        Comparator.comparing(
                (InetSocketAddress candidate) -> !candidate.getAddress().isLoopbackAddress())
            .thenComparing(candidate -> candidate.getAddress() instanceof Inet6Address));
    if (outside != null
        && addresses.stream()
            .noneMatch(candidate -> candidate.getAddress().equals(outside.getAddress()))) {
      addresses.add(outside);
    }
    return addresses;
  }

  private ServerSocketChannel server(@Nullable InetAddress address) throws IOException {
    if (closed) {
      throw new ClosedChannelException();
    }
    ServerSocketChannel known = servers.get(Optional.ofNullable(address));
    if (known != null) {
      return known;
    }
    ServerSocketChannel server = ports.listen(address, MAX_UNAUTHENTICATED);
    servers.put(Optional.ofNullable(address), server);
    Threads.startAcceptor("weft-tcp-accept", () -> acceptAll(server));
    return server;
  }

  private void acceptAll(ServerSocketChannel server) {
    while (server.isOpen()) {
      try {
        SocketChannel socket = server.accept();
        track(socket);
        Threads.startVirtual("weft-tcp-handshake", () -> authenticate(socket));
      } catch (IOException closedOrOutOfDescriptors) {
        LockSupport.parkNanos(server.isOpen() ? PAUSE_AFTER_FAILED_ACCEPT_NANOS : 0);
      }
    }
  }

  private synchronized void track(SocketChannel socket) {
    unauthenticated.add(socket);
    if (closed || unauthenticated.size() > MAX_UNAUTHENTICATED) {
      Resources.closeQuietly(unauthenticated.removeFirst());
    }
  }

  private synchronized boolean untrack(SocketChannel socket) {
    return unauthenticated.remove(socket);
  }

  private void authenticate(SocketChannel socket) {
    boolean handedOver = false;
    try {
      Deadline deadline = Deadline.after(HANDSHAKE_TIMEOUT);
      ExpectedDial dial = expected.get(DialHandshake.readTag(socket, deadline));
      if (dial != null) {
        dial.handshake.answer(socket, deadline);
        handedOver = untrack(socket) && dial.arrival.complete(socket);
      }
    } catch (IOException junk) {
      // A port scanner, or a dial that lost its race.
    } finally {
      if (!handedOver) {
        untrack(socket);
        Resources.closeQuietly(socket);
      }
    }
  }

  ExpectedDial expect(DialHandshake handshake) {
    ExpectedDial dial = new ExpectedDial(handshake);
    expected.put(handshake.tag(), dial);
    return dial;
  }

  @Override
  public synchronized void close() {
    closed = true;
    servers.values().forEach(Resources::closeQuietly);
    unauthenticated.forEach(Resources::closeQuietly);
  }

  /** An incoming connection that a negotiation is waiting for. */
  final class ExpectedDial implements Closeable {
    private final DialHandshake handshake;
    private final CompletableFuture<SocketChannel> arrival = new CompletableFuture<>();
    private final AtomicBoolean claimed = new AtomicBoolean();

    private ExpectedDial(DialHandshake handshake) {
      this.handshake = handshake;
    }

    Link await(Deadline deadline) throws IOException {
      try {
        SocketChannel socket = arrival.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
        if (claimed.getAndSet(true)) {
          throw new ClosedChannelException();
        }
        return new SocketLink(socket);
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      } catch (ExecutionException e) {
        throw new ConnectException(Text.reason(requireNonNull(e.getCause())));
      } catch (TimeoutException e) {
        throw new SocketTimeoutException("the peer's dial did not arrive in time");
      }
    }

    /** Ends the wait with that reason, unless the connection has arrived. */
    void cancel(String reason) {
      arrival.completeExceptionally(new IOException(reason));
    }

    @Override
    public void close() {
      expected.remove(handshake.tag());
      cancel("it is no longer expected");
      if (!claimed.getAndSet(true) && !arrival.isCompletedExceptionally()) {
        Resources.closeQuietly(arrival.join());
      }
    }
  }
}
