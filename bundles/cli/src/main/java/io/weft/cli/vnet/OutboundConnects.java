package io.weft.cli.vnet;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.forward.SockDiag;
import io.weft.cli.vnet.HostCache.Host;
import io.weft.cli.vnet.ShimReply.Status;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.log.LogRateLimiter;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** Serves the program's connects to other nodes, each on the caller's thread. Thread-safe. */
final class OutboundConnects implements Closeable {
  private static final Log LOG = Log.sanitizing("io.weft");
  private static final int MAX_PENDING = 16_384;
  private static final int MAX_WARNINGS = 20;

  /**
   * How long the shim waits for the far end. An answer within this time has its exact errno. A
   * later refusal reaches the program only when its kernel sends the SYN again.
   */
  private static final Duration BLOCKING_WAIT = Duration.ofSeconds(2);

  private static final Duration NON_BLOCKING_WAIT = Duration.ofMillis(250);

  private static final int MAX_REMEMBERED = 1024;

  /** Beyond the 127 s after which Linux gives up a connect. */
  private static final Duration KERNEL_TIMEOUT = Duration.ofSeconds(150);

  private final Node node;
  private final SockDiag kernel;
  private final HostCache hosts;
  private final VirtualPeers peers;
  private final DirectPaths direct;
  private final ProgramStreams streams;
  private final PendingPorts pendingPorts = new PendingPorts();
  private final Semaphore pending = new Semaphore(MAX_PENDING);
  private final LogRateLimiter warnings = new LogRateLimiter(MAX_WARNINGS, null);

  /**
   * The destinations that accepted their last connect, so that a non-blocking one need not wait for
   * a refusal. Guarded by itself.
   */
  private final SequencedSet<TcpEndpoint> accepting = new LinkedHashSet<>();

  private volatile boolean closed;

  OutboundConnects(
      Node node,
      SockDiag kernel,
      HostCache hosts,
      VirtualPeers peers,
      DirectPaths direct,
      ProgramStreams streams) {
    this.node = node;
    this.kernel = kernel;
    this.hosts = hosts;
    this.peers = peers;
    this.direct = direct;
    this.streams = streams;
  }

  void serve(ShimRequest request, SocketChannel shim) throws IOException {
    if (!pending.tryAcquire()) {
      warn("a connect fails because " + MAX_PENDING + " others are pending, which is the limit");
      new ShimReply(Status.NO_RESOURCES).send(shim);
      return;
    }
    try {
      Host host = find(request.remote()).orElse(null);
      if (host == null) {
        new ShimReply(Status.UNREACHABLE).send(shim);
      } else if (!connectDirectly(host, request, shim)) {
        connectThroughAgent(host, request, shim);
      }
    } finally {
      pending.release();
    }
  }

  private Optional<Host> find(TcpEndpoint destination) {
    try {
      return hosts.byAddress(destination.address());
    } catch (IOException e) {
      warn("cannot connect to " + destination + ": " + Text.reason(e));
      return Optional.empty();
    }
  }

  /** Returns false after any refusal. The connect through the agents then gets its reason. */
  private boolean connectDirectly(Host host, ShimRequest request, SocketChannel shim)
      throws IOException {
    int port = request.remote().port();
    DirectClient client = direct.clientFor(host).orElse(null);
    if (client == null || !client.mayConnect(direct.realAddress(), port)) {
      return false;
    }
    new ShimReply(Status.BIND_SOURCE, new TcpEndpoint(direct.realAddress(), 0)).send(shim);
    TcpEndpoint bound = ShimRequest.readSource(shim);
    TcpEndpoint source =
        bound.address().isAnyLocalAddress()
            ? new TcpEndpoint(direct.realAddress(), bound.port())
            : bound;
    TcpEndpoint listener = client.request(source, port).orElse(null);
    if (listener == null) {
      return false;
    }
    enter(request, source, listener);
    LOG.debug("connecting to " + host.name() + ":" + port + " directly, at " + listener);
    new ShimReply(Status.DIRECT, listener).send(shim);
    return true;
  }

  private void enter(ShimRequest request, TcpEndpoint local, TcpEndpoint remote)
      throws IOException {
    TcpEndpoint peer = request.remote();
    peers.add(
        remote,
        new VirtualPeers.Entry(
            local,
            request.inode(),
            CompletableFuture.completedFuture(peer.address()),
            peer.port()));
  }

  private void connectThroughAgent(Host host, ShimRequest request, SocketChannel shim)
      throws IOException {
    PendingPorts.Lease lease;
    try {
      lease = pendingPorts.lease();
    } catch (IOException e) {
      warn("cannot open a local port for a connection to " + host.name() + ": " + Text.reason(e));
      new ShimReply(Status.NO_RESOURCES).send(shim);
      return;
    }
    try (lease) {
      new ShimReply(Status.THROUGH_AGENT, lease.endpoint()).send(shim);
      new Attempt(host, request, lease, ShimRequest.readSource(shim), shim).run();
    }
  }

  private Duration waitFor(ShimRequest request) {
    if (!request.nonBlocking()) {
      return BLOCKING_WAIT;
    }
    synchronized (accepting) {
      return accepting.contains(request.remote()) ? Duration.ZERO : NON_BLOCKING_WAIT;
    }
  }

  private void recordOutcome(TcpEndpoint destination, boolean accepted) {
    synchronized (accepting) {
      accepting.remove(destination);
      if (accepted && accepting.add(destination) && accepting.size() > MAX_REMEMBERED) {
        accepting.removeFirst();
      }
    }
  }

  private void warn(String line) {
    if (!closed && warnings.tryAcquire(line)) {
      LOG.warn(line);
    }
  }

  @Override
  public void close() {
    closed = true;
    pendingPorts.close();
  }

  /** A connect through the agents, from when the program's socket has sent its SYN. */
  private final class Attempt {
    private final Host host;
    private final ShimRequest request;
    private final PendingPorts.Lease lease;
    private final TcpEndpoint source;
    private final SocketChannel shim;

    Attempt(
        Host host,
        ShimRequest request,
        PendingPorts.Lease lease,
        TcpEndpoint source,
        SocketChannel shim) {
      this.host = host;
      this.request = request;
      this.lease = lease;
      this.source = source;
      this.shim = shim;
    }

    void run() throws IOException {
      ConnectOptions options =
          ConnectOptions.DEFAULTS
              .withSharedLink()
              .withWait(Duration.ZERO)
              .withSourcePort(source.port());
      Deadline timeout = Deadline.after(options.timeout());
      enter(request, source, lease.endpoint());
      CompletableFuture<Connection> opening =
          node.connectAsync(
              host.name().toString(), Integer.toString(request.remote().port()), options);
      if (!Waits.isDoneBy(opening, Deadline.after(waitFor(request)))) {
        answer(Status.PENDING);
      }
      try {
        carry(Waits.await(opening, Deadline.NONE));
      } catch (IOException e) {
        Status status = report(e, timeout.expired());
        recordOutcome(request.remote(), false);
        answer(status);
        if (status == Status.TIMED_OUT) {
          awaitKernelTimeout();
        }
      }
    }

    /** The shim takes one answer, and none if a signal has ended its wait. */
    private void answer(Status status) {
      try (shim) {
        if (shim.isOpen()) {
          new ShimReply(status).send(shim);
        }
      } catch (IOException noLongerWaiting) {
        // The program's socket shows the outcome.
      }
    }

    private void carry(Connection connection) throws IOException {
      if (!connection.peerOwner().equals(host.owner()) && direct.isPart(host)) {
        connection.abort();
        throw new IOException(host.name() + " is no longer a part of the job: its owner changed");
      }
      streams.carry(connection, this::completeConnect);
      LOG.debug(
          "connected to "
              + host.name()
              + ":"
              + connection.service()
              + " over "
              + connection.assembly());
    }

    private SocketChannel completeConnect() throws IOException {
      if (!isWaiting()) {
        throw new ConnectException("the program has given up its connect to " + host.name());
      }
      SocketChannel socket = lease.complete(source);
      // If the program closed its socket just then, another user's may have answered.
      if (isForeign(
          kernel.connected(source.toSocketAddress(), lease.endpoint().toSocketAddress()))) {
        socket.close();
        throw new ConnectException("another user has the port " + source);
      }
      recordOutcome(request.remote(), true);
      answer(Status.OK);
      return socket;
    }

    private boolean isForeign(Optional<SockDiag.Entry> socket) throws IOException {
      if (socket.isPresent() && socket.get().uid().isPresent()) {
        return !socket.get().isOwn() && socket.get().inode() != request.inode();
      }
      return kernel.listener(source.toSocketAddress()).filter(found -> !found.isOwn()).isPresent();
    }

    private boolean isWaiting() throws IOException {
      return kernel
          .connected(source.toSocketAddress(), lease.endpoint().toSocketAddress())
          .filter(socket -> socket.inode() == request.inode())
          .isPresent();
    }

    /** An errno says little, so whatever a real network would not do is also logged. */
    private Status report(IOException failure, boolean timedOut) {
      String line = Text.reason(failure).replaceAll("\\s*\n\\s*", "; ");
      ConnectFailedException.Reason reason =
          failure instanceof ConnectFailedException known ? known.reason() : null;
      boolean ordinary =
          reason == ConnectFailedException.Reason.NO_SUCH_SERVICE
              || reason == ConnectFailedException.Reason.NO_SUCH_NODE
              || (reason == null && failure instanceof ConnectException);
      if (ordinary) {
        LOG.debug(line);
      } else {
        warn(line);
      }
      return switch (reason) {
        case NO_SUCH_NODE -> Status.UNREACHABLE;
        case NO_PATH -> timedOut ? Status.TIMED_OUT : Status.UNREACHABLE;
        case NO_SUCH_SERVICE, REFUSED -> Status.REFUSED;
        case null -> Status.REFUSED;
      };
    }

    /** Closing the port would turn the timeout into a refusal. */
    private void awaitKernelTimeout() throws IOException {
      Deadline deadline = Deadline.after(KERNEL_TIMEOUT);
      while (!closed && !deadline.expired() && isWaiting()) {
        Threads.sleep(Duration.ofSeconds(1));
      }
    }
  }
}
