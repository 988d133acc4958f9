package io.weft.cli.vnet;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.NodeName;
import io.weft.ProgramPorts;
import io.weft.VirtualAddresses;
import io.weft.cli.forward.SockDiag;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Offers each port on which the program listens as the service of that number, and passes incoming
 * connections on to it. A listener is known by its inode, so a later one on the same port is never
 * taken for it. Thread-safe.
 */
final class PublishedPorts implements Closeable {
  private static final Log LOG = Log.sanitizing("io.weft");
  private static final Duration SWEEP_INTERVAL = Duration.ofSeconds(2);

  /** The sockets that share a port by SO_REUSEPORT, and closed ones that were not swept yet. */
  private static final int MAX_LISTENERS_PER_PORT = 4096;

  /** Dials that wait for room in one listener's backlog. */
  private static final int MAX_DIALS_PER_PORT = 1024;

  /** 240.0.0.0 stands for a caller that the rendezvous cannot tell about. */
  private static final Inet4Address UNKNOWN_CALLER = VirtualAddresses.fromInt(0xf0000000);

  private static final int CALLER_TIMEOUT_SECONDS = 5;

  private final ProgramPorts ports;
  private final Access.Program access;
  private final SockDiag kernel;
  private final HostCache hosts;
  private final VirtualPeers peers;
  private final ProgramStreams streams;

  private final PeriodicTask sweeper = PeriodicTask.usingFiles(SWEEP_INTERVAL, this::sweep);

  // Guarded by this.
  private final Map<Integer, Port> published = new HashMap<>();
  private boolean closed;

  PublishedPorts(
      ProgramPorts ports,
      Access.Program access,
      SockDiag kernel,
      HostCache hosts,
      VirtualPeers peers,
      ProgramStreams streams) {
    this.ports = ports;
    this.access = access;
    this.kernel = kernel;
    this.hosts = hosts;
    this.peers = peers;
    this.streams = streams;
  }

  /** Publishes a listener that is bound to the wildcard or to this node's real address. */
  synchronized void add(TcpEndpoint bound, long inode) throws IOException {
    if (closed) {
      return;
    }
    Port port = published.get(bound.port());
    if (port == null) {
      port = new Port(bound.port());
      published.put(bound.port(), port);
      Threads.startAcceptor("weft-port-" + bound.port(), port::acceptAll);
    }
    port.add(bound.address(), inode);
    sweeper.start();
  }

  /** Returns whether a connection to that real address would reach the program's listener. */
  boolean isListening(TcpEndpoint real) {
    Port port;
    synchronized (this) {
      port = published.get(real.port());
    }
    return port != null && port.isListeningAt(real.address());
  }

  /** Returns the ports that still have their listener, in ascending order. */
  synchronized List<Integer> listening() {
    return published.values().stream()
        .filter(port -> port.target().isPresent())
        .map(port -> port.number)
        .sorted()
        .toList();
  }

  /** Enters the socket that the program will accept from a peer's program on the direct path. */
  void expectDirect(String peer, TcpEndpoint source, TcpEndpoint listener) throws IOException {
    peers.add(
        source,
        new VirtualPeers.Entry(listener, VirtualPeers.UNCLAIMED, addressOf(peer), source.port()));
  }

  private CompletableFuture<Inet4Address> addressOf(String peer) {
    return hosts
        .byName(NodeName.parse(peer))
        .thenApply(host -> host.map(HostCache.Host::address).orElse(UNKNOWN_CALLER))
        .exceptionally(_ -> UNKNOWN_CALLER)
        .completeOnTimeout(UNKNOWN_CALLER, CALLER_TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }

  /** Withdraws the ports whose listeners the program has closed. */
  private synchronized void sweep() {
    for (Port port : List.copyOf(published.values())) {
      if (port.target().isEmpty()) {
        published.remove(port.number);
        port.service.close();
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    sweeper.cancel();
    published.values().forEach(port -> port.service.close());
    published.clear();
  }

  private final class Port {
    private final int number;
    private final Set<Inet4Address> addresses = new CopyOnWriteArraySet<>();
    private final Semaphore dials = new Semaphore(MAX_DIALS_PER_PORT);

    /** Guarded by itself. */
    private final SequencedSet<Long> inodes = new LinkedHashSet<>();

    private final Listener service;

    Port(int number) throws IOException {
      this.number = number;
      this.service = ports.listen(number, access, () -> target().isPresent());
    }

    void add(Inet4Address bound, long inode) {
      synchronized (inodes) {
        inodes.addLast(inode);
        if (inodes.size() > MAX_LISTENERS_PER_PORT) {
          inodes.removeFirst();
        }
      }
      addresses.add(bound.isAnyLocalAddress() ? LocalIdentity.LOCAL_ALIAS : bound);
    }

    /** Returns where to dial, unless the program has closed its listener. */
    Optional<TcpEndpoint> target() {
      return addresses.stream()
          .filter(this::isListeningAt)
          .findFirst()
          .map(address -> new TcpEndpoint(address, number));
    }

    boolean isListeningAt(Inet4Address address) {
      try {
        SockDiag.Entry found = kernel.listener(new InetSocketAddress(address, number)).orElse(null);
        synchronized (inodes) {
          return found != null && found.isOwn() && inodes.contains(found.inode());
        }
      } catch (IOException e) {
        LOG.debug("cannot look up the listener of port " + number, e);
        return false;
      }
    }

    /** Starts each dial on this thread, so that the program accepts in the order of arrival. */
    void acceptAll() {
      try {
        while (true) {
          Connection connection = service.accept();
          dials.acquireUninterruptibly();
          CompletableFuture<Boolean> started;
          try {
            started = startDial(connection);
          } catch (OutOfMemoryError shortage) {
            dials.release();
            connection.abort();
            throw shortage;
          }
          started.join();
        }
      } catch (IOException withdrawn) {
        // The connections that were waiting have been reset.
      }
    }

    private CompletableFuture<Boolean> startDial(Connection connection) {
      CompletableFuture<Boolean> started = new CompletableFuture<>();
      Threads.startVirtual("weft-port-dial", () -> carry(connection, started));
      return started;
    }

    private void carry(Connection connection, CompletableFuture<Boolean> started) {
      try {
        streams.carry(connection, () -> dial(connection, started));
      } catch (IOException e) {
        // The program has closed its listener, or else this process lacks something.
        String line = "cannot pass on " + connection + ": " + Text.reason(e);
        if (e instanceof ConnectException) {
          LOG.debug(line);
        } else {
          LOG.warn(line);
        }
      } finally {
        started.complete(true);
        dials.release();
      }
    }

    private SocketChannel dial(Connection connection, CompletableFuture<Boolean> started)
        throws IOException {
      CompletableFuture<Inet4Address> caller = addressOf(connection.peer());
      TcpEndpoint target = target().orElseThrow(() -> new ConnectException("the port is closed"));
      SocketChannel socket = PendingPorts.openResetting();
      long dial = peers.beginDial(number);
      try {
        socket.configureBlocking(false);
        socket.connect(target.toSocketAddress());
        started.complete(true);
        socket.configureBlocking(true);
        socket.finishConnect();
        TcpEndpoint own = TcpEndpoint.of(socket.getLocalAddress());
        int callerPort = ports.sourcePort(connection).orElse(own.port());
        VirtualPeers.Entry entry =
            new VirtualPeers.Entry(target, VirtualPeers.UNCLAIMED, caller, callerPort);
        peers.add(own, entry);
        checkReachedProgram(target, own, entry);
        return socket;
      } catch (IOException e) {
        socket.close();
        throw e;
      } finally {
        peers.endDial(number, dial);
      }
    }

    /**
     * Another user may have taken the port since it was looked up. The order matters: the program
     * may go on from listening, to holding the socket in {@code accept}, to having closed both.
     */
    private void checkReachedProgram(TcpEndpoint target, TcpEndpoint own, VirtualPeers.Entry entry)
        throws IOException {
      if (!isListeningAt(target.address())
          && kernel
              .connected(target.toSocketAddress(), own.toSocketAddress())
              .filter(SockDiag.Entry::isOwn)
              .isEmpty()
          && !entry.isClaimed()) {
        throw new ConnectException("the port is closed");
      }
    }
  }
}
