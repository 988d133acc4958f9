package io.weft.cli.forward;

import io.weft.internal.files.UnixFile;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SequencedSet;

/**
 * Finds the users of a local port's clients. Linux forgets the owner of a closed socket when its
 * FIN is acknowledged, about 40 ms later, and accepting a burst of such clients can take longer. So
 * a client that is found closed has all the other closed ones looked up at once. Thread-safe.
 */
final class ClientOwners {
  private static final Duration MIN_SCAN_INTERVAL = Duration.ofMillis(10);

  /** The clients in the queues of both loopback addresses. */
  private static final int MAX_REMEMBERED = 2 * ServerSockets.BACKLOG;

  private final SockDiag sockets;

  // Guarded by this.
  private final SequencedSet<Long> ownCookies = new LinkedHashSet<>();
  private Deadline nextScan = Deadline.after(Duration.ZERO);

  ClientOwners(SockDiag sockets) throws IOException {
    this.sockets = sockets;
    var _ = sockets.closingClientsOf(0, /* ipv6= */ false); // The first scan is slow.
  }

  /** Returns the uid of a client, unless it is unknown. */
  synchronized OptionalInt of(InetSocketAddress client, InetSocketAddress server)
      throws IOException {
    Optional<SockDiag.Entry> found = sockets.connected(client, server);
    if (found.isEmpty()) {
      return OptionalInt.empty();
    }
    SockDiag.Entry socket = found.get();
    if (socket.inode() == 0 && nextScan.expired()) {
      scan(server.getPort(), socket.ipv6());
    }
    boolean remembered = ownCookies.remove(socket.cookie());
    return socket.uid().isEmpty() && remembered ? UnixFile.ownUid() : socket.uid();
  }

  /** A scan walks the kernel's whole table, so it gets at most half of the time. */
  private void scan(int port, boolean ipv6) throws IOException {
    long startNanos = System.nanoTime();
    for (SockDiag.Entry socket : sockets.closingClientsOf(port, ipv6)) {
      if (socket.isOwn() && ownCookies.add(socket.cookie()) && ownCookies.size() > MAX_REMEMBERED) {
        ownCookies.removeFirst();
      }
    }
    long nanos = Math.max(System.nanoTime() - startNanos, MIN_SCAN_INTERVAL.toNanos());
    nextScan = Deadline.after(Duration.ofNanos(nanos));
  }
}
