package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.internal.limit.Backoff;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One try at all of a ticket's addresses. Each has a head start on the next, so the first wins if
 * it is well, and costs only that much if it is silent. While one is silent, those that have failed
 * are dialled again: their servers may be restarting.
 */
final class RendezvousSearch {
  private static final Duration HEAD_START = Duration.ofSeconds(1);

  /** The first handshake of a JVM is slow, and so is a server to which all nodes return at once. */
  private static final Duration HEAD_START_ONCE_CONNECTED = Duration.ofSeconds(3);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

  interface Dial {
    /** Opens an authenticated link, and runs {@code connected} before the handshake. */
    Dialled open(InetSocketAddress address, Runnable connected) throws IOException;
  }

  private final List<InetSocketAddress> addresses;
  private final Dial dial;

  // Guarded by this.
  private final Map<InetSocketAddress, IOException> failures = new HashMap<>();
  private final Map<InetSocketAddress, Deadline> headStarts = new HashMap<>();
  private @Nullable Dialled winner;
  private boolean over;

  /** Takes addresses that differ, the best first. */
  RendezvousSearch(List<InetSocketAddress> addresses, Dial dial) {
    this.addresses = addresses;
    this.dial = dial;
  }

  /** Returns the first link to open, or nothing once every address has failed. */
  synchronized Optional<Dialled> run() throws InterruptedIOException {
    List<Thread> threads = new ArrayList<>();
    try {
      for (int i = 0; i < addresses.size() && winner == null; i++) {
        InetSocketAddress address = addresses.get(i);
        allow(address, HEAD_START);
        // A virtual thread would start the JDK's pollers, for which an exiting JVM waits 0.3 s.
        threads.add(
            Thread.ofPlatform().daemon().name("weft-join").start(() -> keepDialling(address)));
        while (winner == null && !failures.containsKey(address) && !headStart(address).expired()) {
          wait(headStart(address).timeoutMillis());
        }
      }
      while (winner == null && failures.size() < addresses.size()) {
        wait();
      }
      return Optional.ofNullable(winner);
    } catch (InterruptedException e) {
      Optional.ofNullable(winner).ifPresent(unwanted -> unwanted.link().close());
      throw Background.interrupted();
    } finally {
      over = true;
      threads.forEach(Thread::interrupt);
    }
  }

  /** Returns the last failure of each address that has had one, in order. */
  synchronized List<IOException> failures() {
    return addresses.stream().map(failures::get).filter(Objects::nonNull).toList();
  }

  /** Returns the addresses that had neither answered nor failed when a later one won. */
  synchronized List<InetSocketAddress> overtaken(InetSocketAddress by) {
    return addresses.subList(0, addresses.indexOf(by)).stream()
        .filter(address -> !failures.containsKey(address))
        .toList();
  }

  private Deadline headStart(InetSocketAddress address) {
    return Objects.requireNonNull(headStarts.get(address));
  }

  private synchronized void allow(InetSocketAddress address, Duration headStart) {
    headStarts.put(address, Deadline.after(headStart));
  }

  private void keepDialling(InetSocketAddress address) {
    Backoff backoff = new Backoff(LONGEST_PAUSE);
    try {
      while (attempt(address)) {
        backoff.pause(Deadline.NONE);
      }
    } catch (InterruptedIOException searchIsOver) {
      // Nobody waits for this address any more.
    }
  }

  /** Dials once, and tells whether to do so again. */
  private boolean attempt(InetSocketAddress address) {
    try {
      Dialled dialled = dial.open(address, () -> allow(address, HEAD_START_ONCE_CONNECTED));
      if (!win(dialled)) {
        dialled.link().close();
      }
      return false;
    } catch (IOException e) {
      return lose(address, e) && Refusal.is(e, Refusal.Kind.NO_RENDEZVOUS);
    } catch (RuntimeException | LinkageError e) {
      lose(
          address,
          new ConfigException("the driver for " + Text.hostPort(address) + " failed with " + e, e));
      return false;
    }
  }

  private synchronized boolean win(Dialled dialled) {
    if (over || winner != null) {
      return false;
    }
    winner = dialled;
    notifyAll();
    return true;
  }

  /** Returns whether the search goes on. */
  private synchronized boolean lose(InetSocketAddress address, IOException failure) {
    if (!over) {
      failures.put(address, failure);
      notifyAll();
    }
    return !over && failures.size() < addresses.size();
  }
}
