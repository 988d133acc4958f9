package io.weft.component.ssh;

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

/** An ssh process that is logged in, and makes connections for those who ask. */
abstract sealed class Master implements Closeable permits OwnMaster, UsersMaster {
  /** Its answers need no network, but a master may ask its user for permission. */
  private static final Duration ANSWER_TIME = Duration.ofSeconds(10);

  /** Says why a connection ended before its first byte. */
  interface Inquest {
    IOException verdict() throws IOException;
  }

  final String host;
  final Path control;

  /** Keeps callers from overflowing the control socket's backlog. */
  private final Object turn = new Object();

  Master(String host, Path control) {
    this.host = host;
    this.control = control;
  }

  abstract boolean alive();

  /** Is called before each connection, of whose failure ssh tells nothing on the socket itself. */
  abstract Inquest watch(String destination) throws IOException;

  /** Asks on a thread of its own, since an interrupt would leave a forward behind. */
  final SocketLink tunnel(InetSocketAddress destination) throws IOException {
    Deadline deadline = Deadline.after(ANSWER_TIME);
    CompletableFuture<SocketLink> result = new CompletableFuture<>();
    Thread.ofVirtual().name("weft-ssh-tunnel").start(() -> ask(destination, deadline, result));
    try {
      return result.join();
    } catch (CompletionException e) {
      String reason = Text.reason(e.getCause() == null ? e : e.getCause());
      throw new IOException("cannot use the SSH login to " + host + ": " + reason, e);
    }
  }

  private void ask(
      InetSocketAddress destination, Deadline deadline, CompletableFuture<SocketLink> result) {
    synchronized (turn) {
      try (ControlSocket socket = new ControlSocket(control, deadline)) {
        result.complete(socket.tunnel(destination));
      } catch (IOException | RuntimeException e) {
        result.completeExceptionally(e);
      }
    }
  }
}
