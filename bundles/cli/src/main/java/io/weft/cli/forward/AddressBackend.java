package io.weft.cli.forward;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Whatever listens at an address. Until it has been up once it may still be starting, so a dial
 * waits for it. After that a refusal is reported at once.
 */
final class AddressBackend implements Backend {
  private static final Log LOG = Log.named("io.weft.cli");
  private static final Duration DEFAULT_WAIT = Duration.ofSeconds(30);
  private static final Duration RETRY_INTERVAL = Duration.ofMillis(250);

  /** How long to look for a program that starts, and perhaps ends, before its first client. */
  private static final Duration WATCH_TIME = Duration.ofMinutes(1);

  private final SocketAddress address;
  private final Duration wait;
  private final FailureLog log;
  private volatile boolean hasBeenUp;
  private volatile boolean closed;

  /** The loopback address that has answered last, which needs no look-up and answers at once. */
  private volatile @Nullable InetSocketAddress loopback;

  AddressBackend(SocketAddress address, Optional<Duration> wait, FailureLog log) {
    this.address = address;
    this.wait = wait.orElse(DEFAULT_WAIT);
    this.log = log;
  }

  /** Looks for the program now, and for a while in the background, without connecting to it. */
  AddressBackend watch() {
    if (wait.isPositive() && keepsWatching()) {
      Threads.startVirtual("weft-expose-watch", this::watchInBackground);
    }
    return this;
  }

  private void watchInBackground() {
    Deadline end = Deadline.after(WATCH_TIME);
    try {
      do {
        Threads.sleep(RETRY_INTERVAL);
      } while (!end.expired() && !closed && !hasBeenUp && keepsWatching());
    } catch (IOException interrupted) {
      // A client's dial will tell.
    }
  }

  private boolean keepsWatching() {
    try {
      if (!listens()) {
        return true;
      }
      hasBeenUp = true;
    } catch (IOException e) {
      LOG.debug("cannot see whether a program listens on " + this, e);
    }
    return false;
  }

  private boolean listens() throws IOException {
    if (address instanceof UnixDomainSocketAddress unix) {
      return UnixSocketTable.listens(unix.getPath()).orElse(false);
    }
    InetSocketAddress tcp = (InetSocketAddress) address;
    for (InetAddress host : SocketAddresses.loopbacksOf(tcp)) {
      if (SockDiag.shared().listener(new InetSocketAddress(host, tcp.getPort())).isPresent()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public CompletableFuture<SocketChannel> dialAsync() {
    InetSocketAddress known = loopback;
    try {
      return known == null ? Backend.super.dialAsync() : LocalDialer.dialAsync(known);
    } catch (IOException perhapsItHasMoved) {
      return Backend.super.dialAsync();
    }
  }

  @Override
  public SocketChannel dial() throws IOException {
    Deadline deadline = Deadline.after(wait);
    Backoff backoff = new Backoff(RETRY_INTERVAL);
    for (boolean first = true; ; first = false) {
      boolean starting = !hasBeenUp;
      try {
        SocketChannel socket = LocalDialer.dial(address);
        hasBeenUp = true;
        loopback =
            socket.getRemoteAddress() instanceof InetSocketAddress tcp
                    && tcp.getAddress().isLoopbackAddress()
                ? tcp
                : null;
        return socket;
      } catch (ConnectException e) {
        if (!starting || deadline.expired() || closed) {
          throw e;
        }
        if (first) {
          log.add(
              "a client waits up to %s s for a program to start on %s: %s"
                  .formatted(wait.toSeconds(), this, Text.reason(e)));
        }
      }
      backoff.pause(deadline);
    }
  }

  @Override
  public void close() {
    closed = true;
  }

  @Override
  public String toString() {
    return SocketAddresses.text(address);
  }
}
