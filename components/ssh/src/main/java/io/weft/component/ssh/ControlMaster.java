package io.weft.component.ssh;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** An OpenSSH master connection: a logged-in ssh process that opens tunnels on request. */
abstract sealed class ControlMaster implements Closeable permits ManagedMaster, ExistingMaster {
  /** As long as sshd waits by default. */
  static final Duration LOGIN_TIMEOUT = Duration.ofMinutes(2);

  /** A request needs no network, but the master may ask its user for permission. */
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

  /** Finds out why a tunnel ended before its first byte. */
  interface FailureLookup {
    IOException failure() throws IOException;
  }

  final String host;
  final Path control;

  /** Keeps callers from overflowing the control socket's backlog. */
  private final Object requestLock = new Object();

  ControlMaster(String host, Path control) {
    this.host = host;
    this.control = control;
  }

  abstract boolean alive();

  /**
   * Is called before each tunnel is opened, since ssh reports no failure on the tunnel's socket.
   */
  abstract FailureLookup watch(String destination) throws IOException;

  /** Opens a tunnel on a thread of its own, since an interrupt would leave a forward behind. */
  final SocketLink tunnel(InetSocketAddress destination) throws IOException {
    Deadline deadline = Deadline.after(REQUEST_TIMEOUT);
    CompletableFuture<SocketLink> result = new CompletableFuture<>();
    Threads.startVirtual("weft-ssh-tunnel", () -> requestTunnel(destination, deadline, result));
    try {
      return result.join();
    } catch (CompletionException e) {
      String reason = Text.reason(e.getCause() == null ? e : e.getCause());
      throw new IOException("cannot use the SSH login to " + host + ": " + reason, e);
    }
  }

  private void requestTunnel(
      InetSocketAddress destination, Deadline deadline, CompletableFuture<SocketLink> result) {
    synchronized (requestLock) {
      try (ControlSocket socket = new ControlSocket(control, deadline)) {
        result.complete(socket.tunnel(destination));
      } catch (IOException | RuntimeException e) {
        result.completeExceptionally(e);
      }
    }
  }
}
