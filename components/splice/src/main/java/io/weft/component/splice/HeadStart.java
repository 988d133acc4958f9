package io.weft.component.splice;

import io.weft.spi.Deadline;
import io.weft.spi.Host;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A control channel is opened because a connection is about to follow. So its splice leaves that
 * connection an observed port and the round trip, which saves it two round trips of its own.
 */
final class HeadStart implements Closeable {
  /** Well within the time for which the rendezvous keeps the link open. */
  private static final Duration SHELF_LIFE = Duration.ofSeconds(3);

  /** Closed by whoever takes it. */
  record Spare(CompletableFuture<Mapping> mapping, Optional<Duration> roundTrip) {
    /** Returns the port, which may still be on its way, or nothing if the rendezvous gave none. */
    Optional<Mapping> await() throws InterruptedException {
      try {
        return Optional.of(mapping.get());
      } catch (ExecutionException failed) {
        return Optional.empty();
      }
    }

    void close() {
      if (!mapping.completeExceptionally(new ClosedChannelException())
          && !mapping.isCompletedExceptionally()) {
        mapping.join().close();
      }
    }
  }

  private final AtomicReference<@Nullable Spare> shelf = new AtomicReference<>();
  private volatile @Nullable Thread keeper;

  void prepare(Host host, Optional<Duration> roundTrip) {
    Spare spare = new Spare(new CompletableFuture<>(), roundTrip);
    if (shelf.compareAndSet(null, spare)) {
      keeper = Thread.ofVirtual().name("weft-splice-spare").start(() -> keep(host, spare));
    }
  }

  private void keep(Host host, Spare spare) {
    try {
      Mapping mapping = Mapping.observe(host, Deadline.after(SHELF_LIFE));
      if (spare.mapping().complete(mapping)) {
        Thread.sleep(SHELF_LIFE);
      } else {
        mapping.close();
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      spare.mapping().completeExceptionally(e);
    } finally {
      if (shelf.compareAndSet(spare, null)) {
        spare.close();
      }
    }
  }

  Optional<Spare> take() {
    return Optional.ofNullable(shelf.getAndSet(null));
  }

  @Override
  public void close() {
    Optional.ofNullable(keeper).ifPresent(Thread::interrupt);
  }
}
