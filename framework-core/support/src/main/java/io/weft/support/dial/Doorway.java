package io.weft.support.dial;

import static java.util.Objects.requireNonNull;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.net.PortRange;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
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

/** A node's listening sockets. It hands each caller to the connection that expects it. */
final class Doorway implements Closeable {
  /** Callers that have not proved themselves. The oldest gives way, so silence blocks nobody. */
  private static final int MAX_STRANGERS = 512;

  private static final Duration TIME_TO_KNOCK = Duration.ofSeconds(10);
  private static final long PAUSE_AFTER_FAILED_ACCEPT_NANOS = 100_000_000;

  private final PortRange ports;
  private final Map<String, Visit> visits = new ConcurrentHashMap<>();

  // Guarded by this. The socket for all addresses has the empty key.
  private final Map<Optional<InetAddress>, ServerSocketChannel> servers = new HashMap<>();
  private final LinkedHashSet<SocketChannel> strangers = new LinkedHashSet<>();
  private boolean closed;

  Doorway(PortRange ports) {
    this.ports = ports;
  }

  static Doorway of(Host host) throws IOException {
    return host.share(
        Doorway.class,
        () ->
            new Doorway(
                host.settingsOf(host.directDriver())
                    .find("ports")
                    .map(PortRange::parse)
                    .orElse(PortRange.ANY)));
  }

  /** Returns where this node can be dialled now, the nearest kinds of address first. */
  synchronized List<InetSocketAddress> addresses(Host host) throws IOException {
    List<InetSocketAddress> ways = new ArrayList<>();
    IOException failure = new BindException("this host has no address to listen on");
    for (InetAddress address : host.addresses()) {
      try {
        ServerSocketChannel server = server(host.interfacesLimited() ? address : null);
        ways.add(new InetSocketAddress(address, server.socket().getLocalPort()));
      } catch (BindException e) {
        failure = e;
      }
    }
    if (ways.isEmpty()) {
      throw failure;
    }
    // Who names the ports may also have had a NAT forward them.
    InetSocketAddress outside =
        ports.equals(PortRange.ANY) || host.gateway().isPresent()
            ? null
            : new InetSocketAddress(host.observedAddress(), ways.getLast().getPort());
    ways.sort(
        Comparator.comparing((InetSocketAddress way) -> !way.getAddress().isLoopbackAddress())
            .thenComparing(way -> way.getAddress() instanceof Inet6Address));
    if (outside != null
        && ways.stream().noneMatch(way -> way.getAddress().equals(outside.getAddress()))) {
      ways.add(outside);
    }
    return ways;
  }

  private ServerSocketChannel server(@Nullable InetAddress address) throws IOException {
    if (closed) {
      throw new ClosedChannelException();
    }
    ServerSocketChannel known = servers.get(Optional.ofNullable(address));
    if (known != null) {
      return known;
    }
    ServerSocketChannel server = ports.listen(address, MAX_STRANGERS);
    servers.put(Optional.ofNullable(address), server);
    Thread.ofVirtual().name("weft-tcp-doorway").start(() -> acceptAll(server));
    return server;
  }

  private void acceptAll(ServerSocketChannel server) {
    while (server.isOpen()) {
      try {
        SocketChannel socket = server.accept();
        admit(socket);
        Thread.ofVirtual().name("weft-tcp-knock").start(() -> greet(socket));
      } catch (IOException closedOrOutOfDescriptors) {
        LockSupport.parkNanos(server.isOpen() ? PAUSE_AFTER_FAILED_ACCEPT_NANOS : 0);
      }
    }
  }

  private synchronized void admit(SocketChannel socket) {
    strangers.add(socket);
    if (closed || strangers.size() > MAX_STRANGERS) {
      Resources.closeQuietly(strangers.removeFirst());
    }
  }

  private synchronized boolean dismiss(SocketChannel socket) {
    return strangers.remove(socket);
  }

  private void greet(SocketChannel socket) {
    boolean handedOver = false;
    try {
      Deadline deadline = Deadline.after(TIME_TO_KNOCK);
      Visit visit = visits.get(Knock.readTag(socket, deadline));
      if (visit != null) {
        visit.knock.answer(socket, deadline);
        handedOver = dismiss(socket) && visit.arrival.complete(socket);
      }
    } catch (IOException junk) {
      // A port scanner, or a dial that lost its race.
    } finally {
      if (!handedOver) {
        dismiss(socket);
        Resources.closeQuietly(socket);
      }
    }
  }

  Visit expect(Knock knock) {
    Visit visit = new Visit(knock);
    visits.put(knock.tag(), visit);
    return visit;
  }

  @Override
  public synchronized void close() {
    closed = true;
    servers.values().forEach(Resources::closeQuietly);
    strangers.forEach(Resources::closeQuietly);
  }

  /** One expected caller. */
  final class Visit implements Closeable {
    private final Knock knock;
    private final CompletableFuture<SocketChannel> arrival = new CompletableFuture<>();
    private final AtomicBoolean claimed = new AtomicBoolean();

    private Visit(Knock knock) {
      this.knock = knock;
    }

    Link await(Deadline deadline) throws IOException {
      try {
        SocketChannel socket = arrival.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
        if (claimed.getAndSet(true)) {
          throw new ClosedChannelException();
        }
        return new SocketLink(socket);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("interrupted");
      } catch (ExecutionException e) {
        throw new ConnectException(Text.reason(requireNonNull(e.getCause())));
      } catch (TimeoutException e) {
        throw new SocketTimeoutException("the peer's dial did not arrive in time");
      }
    }

    /** Ends the wait with that reason, unless the caller has come. */
    void cancel(String reason) {
      arrival.completeExceptionally(new IOException(reason));
    }

    @Override
    public void close() {
      visits.remove(knock.tag());
      cancel("it is no longer expected");
      if (!claimed.getAndSet(true) && !arrival.isCompletedExceptionally()) {
        Resources.closeQuietly(arrival.join());
      }
    }
  }
}
