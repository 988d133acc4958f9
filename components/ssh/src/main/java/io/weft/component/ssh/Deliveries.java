package io.weft.component.ssh;

import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The sockets of links that were closed in order. Megabytes can wait inside ssh and its server, and
 * only the peer's close tells that they have arrived.
 */
final class Deliveries {
  private static final Duration POLL = Duration.ofMillis(20);

  private final Map<Link, CompletableFuture<Boolean>> pending = new ConcurrentHashMap<>();

  /** Closes the socket when nothing can be lost any more, or after a bounded time. */
  void add(Link socket) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    pending.put(socket, done);
    Thread.ofVirtual().name("weft-ssh-deliver").start(() -> linger(socket, done));
  }

  private void linger(Link socket, CompletableFuture<Boolean> done) {
    Deadline deadline = Deadline.after(BlockingLink.FLUSH_LIMIT);
    try (socket) {
      while (!socket.linger() && !deadline.expired()) {
        Thread.sleep(POLL);
      }
    } catch (IOException | InterruptedException nothingMoreCanArrive) {
      // The peer's end of the stream is then an error.
    } finally {
      pending.remove(socket);
      done.complete(true);
    }
  }

  /** Waits for those that were added so far, and ignores interrupts. */
  void await() {
    CompletableFuture.allOf(pending.values().toArray(CompletableFuture[]::new)).join();
  }
}
