package io.weft.component.tcp;

import io.weft.spi.Deadline;
import io.weft.support.Resources;
import io.weft.support.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Dials a host's addresses, each a little after the one before, and keeps the first good one. */
final class AddressRace {
  /** Longer than a round trip within a site, and short against a dead interface's timeout. */
  private static final Duration STAGGER = Duration.ofMillis(100);

  /** What makes a connected socket a good one. */
  interface Check {
    void run(SocketChannel socket) throws IOException;
  }

  private final Check check;
  private final Deadline deadline;
  private final List<InetSocketAddress> entrants = new ArrayList<>();

  // Guarded by this.
  private final Map<InetSocketAddress, String> reasons = new LinkedHashMap<>();
  private final List<SocketChannel> sockets = new ArrayList<>();
  private @Nullable SocketChannel winner;
  private int running;

  AddressRace(Check check, Deadline deadline) {
    this.check = check;
    this.deadline = deadline;
  }

  /** Adds an address, which is only reported if there is a reason not to dial it. */
  synchronized void enter(InetSocketAddress address, Optional<String> whyNot) {
    reasons.put(address, whyNot.map(why -> "not dialled: " + why).orElse("no answer in time"));
    if (whyNot.isEmpty()) {
      entrants.add(address);
    }
  }

  /** Returns a blocking socket, or throws with each address and its reason. */
  synchronized SocketChannel run() throws IOException {
    SocketChannel result = null;
    try {
      for (int i = 0; i < entrants.size() && winner == null; i++) {
        start(entrants.get(i));
        awaitFewerThan(running, deadline.atMost(STAGGER));
      }
      awaitFewerThan(1, deadline);
      result = winner;
    } finally {
      sockets.remove(result);
      sockets.forEach(Resources::closeQuietly);
    }
    if (result == null) {
      throw new ConnectException(
          reasons.entrySet().stream()
              .map(entry -> Text.hostPort(entry.getKey()) + " (" + entry.getValue() + ")")
              .collect(Collectors.joining(", ")));
    }
    return result;
  }

  private void start(InetSocketAddress address) throws IOException {
    SocketChannel socket = SocketChannel.open();
    sockets.add(socket);
    running++;
    Thread.ofVirtual().name("weft-tcp-dial").start(() -> dial(socket, address));
  }

  private void dial(SocketChannel socket, InetSocketAddress address) {
    try {
      socket.socket().connect(address, deadline.timeoutMillis());
      check.run(socket);
      finish(socket, address, null);
    } catch (IOException | RuntimeException e) {
      finish(socket, address, Text.reason(e));
    }
  }

  private synchronized void finish(
      SocketChannel socket, InetSocketAddress address, @Nullable String failure) {
    if (failure != null) {
      reasons.put(address, failure);
    } else if (winner == null) {
      winner = socket;
    }
    running--;
    notifyAll();
  }

  private synchronized void awaitFewerThan(int count, Deadline until) throws IOException {
    try {
      while (winner == null && running >= count && !until.expired()) {
        wait(until.timeoutMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
