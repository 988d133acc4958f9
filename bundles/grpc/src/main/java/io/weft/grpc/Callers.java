package io.weft.grpc;

import io.netty.channel.Channel;
import io.weft.spi.Deadline;
import io.weft.support.BeforeExit;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * The connections that the servers of this process have accepted. They keep an exiting JVM's nodes
 * open, because a shutdown hook is where gRPC servers usually shut down.
 */
final class Callers {
  /** How long the program has to begin. Without a hook of its own it just exits this much later. */
  private static final Duration TIME_TO_BEGIN = Duration.ofSeconds(3);

  private static final Duration TIME_TO_FINISH = Duration.ofSeconds(30);
  private static final long PAUSE_NANOS = 10_000_000;

  private static final Set<Channel> OPEN = ConcurrentHashMap.newKeySet();

  static {
    BeforeExit.add(Callers::awaitGracefulShutdown);
  }

  private Callers() {}

  /** Keeps a connection, whose parent is its server's listener, until it closes. */
  @SuppressWarnings("FutureReturnValueIgnored") // It is the future that was listened to.
  static Channel keep(Channel accepted) {
    OPEN.add(accepted);
    accepted.closeFuture().addListener(_ -> OPEN.remove(accepted));
    return accepted;
  }

  private static void awaitGracefulShutdown() {
    Deadline begin = Deadline.after(TIME_TO_BEGIN);
    Deadline finish = Deadline.after(TIME_TO_FINISH);
    while (!finish.expired()
        && OPEN.stream().anyMatch(caller -> !begin.expired() || !caller.parent().isOpen())) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }
}
