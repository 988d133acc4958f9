package io.weft.cli.vnet;

import io.weft.cli.forward.SockDiag;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.Inet4Address;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The virtual peer of each of the program's sockets, for {@code accept} and {@code getpeername}.
 * The shim has no hook on {@code close}, so entries whose sockets are gone are found by asking the
 * kernel, each time that the table has doubled. Thread-safe.
 */
final class VirtualPeers {
  private static final int MAX_ENTRIES = 1 << 19;
  private static final int FIRST_SWEEP_SIZE = 1024;

  /** A direct connection is entered before its SYN is sent. */
  private static final Duration MIN_AGE = Duration.ofSeconds(5);

  /** A connection that was reset is hidden from sock_diag, but can still be accepted. */
  private static final Duration MIN_UNCLAIMED_AGE = Duration.ofMinutes(2);

  private static final Duration DIAL_TIMEOUT = Duration.ofSeconds(5);

  /** The inode of an entry until the program's first question about it. */
  static final long UNCLAIMED = 0;

  private record Key(int localPort, TcpEndpoint remote) {}

  /** One socket of the program. */
  static final class Entry {
    private final TcpEndpoint local;
    private final CompletableFuture<Inet4Address> peerAddress;
    private final int peerPort;
    private final long addedNanos = System.nanoTime();

    /** Tells this socket from a later one with the same addresses. */
    private volatile long inode;

    /** The address must complete normally, within seconds. */
    Entry(
        TcpEndpoint local, long inode, CompletableFuture<Inet4Address> peerAddress, int peerPort) {
      this.local = local;
      this.inode = inode;
      this.peerAddress = peerAddress;
      this.peerPort = peerPort;
    }

    /** Returns whether a process under the shim is known to have, or have had, the socket. */
    boolean isClaimed() {
      return inode != UNCLAIMED;
    }
  }

  private final SockDiag kernel;

  // Guarded by this.
  private final Map<Key, Entry> entries = new HashMap<>();
  private final Map<Integer, NavigableSet<Long>> dialsByPort = new HashMap<>();
  private long lastDial;
  private int sweepSize = FIRST_SWEEP_SIZE;
  private boolean sweeping;

  VirtualPeers(SockDiag kernel) {
    this.kernel = kernel;
  }

  /** Enters the socket that is, or will be, connected to the real address {@code remote}. */
  synchronized void add(TcpEndpoint remote, Entry entry) throws IOException {
    if (entries.size() >= sweepSize && !sweeping) {
      sweeping = true;
      Map<Key, Entry> snapshot = new HashMap<>(entries);
      Threads.startVirtual("weft-peer-sweep", () -> sweep(snapshot));
    }
    if (entries.size() >= MAX_ENTRIES) {
      throw new IOException("the program has " + MAX_ENTRIES + " connections, which is the limit");
    }
    entries.put(new Key(entry.local.port(), remote), entry);
  }

  /**
   * Says that the agent is about to connect to a port of the program. The agent learns its own port
   * only afterwards, when the program may already be asking, so questions wait for {@link
   * #endDial}.
   */
  synchronized long beginDial(int port) {
    dialsByPort.computeIfAbsent(port, _ -> new TreeSet<>()).add(++lastDial);
    return lastDial;
  }

  synchronized void endDial(int port, long dial) {
    dialsByPort.computeIfPresent(
        port, (_, dials) -> dials.remove(dial) && dials.isEmpty() ? null : dials);
    notifyAll();
  }

  /** Returns the virtual peer of the socket with these real addresses, if it has one. */
  Optional<TcpEndpoint> find(TcpEndpoint local, TcpEndpoint remote, long inode) throws IOException {
    boolean mayBeTheAgent =
        remote.address().isLoopbackAddress() || remote.address().equals(local.address());
    Deadline deadline = Deadline.after(mayBeTheAgent ? DIAL_TIMEOUT : Duration.ZERO);
    return claim(new Key(local.port(), remote), inode, deadline)
        .map(entry -> new TcpEndpoint(entry.peerAddress.join(), entry.peerPort));
  }

  private synchronized Optional<Entry> claim(Key key, long inode, Deadline deadline)
      throws IOException {
    long newestDial = lastDial;
    while (true) {
      Entry entry = entries.get(key);
      if (entry != null && (entry.inode == inode || !entry.isClaimed())) {
        entry.inode = inode;
        return Optional.of(entry);
      }
      NavigableSet<Long> dials = dialsByPort.get(key.localPort);
      if (dials == null || dials.first() > newestDial || deadline.expired()) {
        return Optional.empty();
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, deadline.remainingNanos());
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
    }
  }

  private void sweep(Map<Key, Entry> snapshot) {
    snapshot.forEach(
        (key, entry) -> {
          if (isGone(key, entry)) {
            synchronized (this) {
              entries.remove(key, entry);
            }
          }
        });
    synchronized (this) {
      sweepSize = Math.clamp(2L * entries.size(), FIRST_SWEEP_SIZE, MAX_ENTRIES);
      sweeping = false;
    }
  }

  private boolean isGone(Key key, Entry entry) {
    Duration minAge = entry.isClaimed() ? MIN_AGE : MIN_UNCLAIMED_AGE;
    if (System.nanoTime() - entry.addedNanos < minAge.toNanos()) {
      return false;
    }
    try {
      return kernel
          .connected(entry.local.toSocketAddress(), key.remote.toSocketAddress())
          .filter(socket -> !entry.isClaimed() || socket.inode() == entry.inode)
          .isEmpty();
    } catch (IOException askAgainNextTime) {
      return false;
    }
  }
}
