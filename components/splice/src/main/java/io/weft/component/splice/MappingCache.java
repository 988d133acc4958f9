package io.weft.component.splice;

import io.weft.internal.lifecycle.Threads;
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
 * Prefetches one NAT mapping for a peer. A data connection usually follows the splice of a control
 * channel, and the cached mapping and round-trip time save it two round trips.
 */
final class MappingCache implements Closeable {
  /** Well within the time for which the rendezvous keeps the link open. */
  private static final Duration TIME_TO_LIVE = Duration.ofSeconds(3);

  /** A mapping that may still be pending. The caller of {@link #take} closes it. */
  record Entry(CompletableFuture<NatMapping> mapping, Optional<Duration> roundTrip) {
    /** Waits for the mapping. Returns nothing if the rendezvous gave none. */
    Optional<NatMapping> await() throws InterruptedException {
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

  private final AtomicReference<@Nullable Entry> cached = new AtomicReference<>();
  private volatile @Nullable Thread prefetcher;

  void prefetch(Host host, Optional<Duration> roundTrip) {
    Entry entry = new Entry(new CompletableFuture<>(), roundTrip);
    if (cached.compareAndSet(null, entry)) {
      prefetcher = Threads.startVirtual("weft-splice-prefetch", () -> fetchAndExpire(host, entry));
    }
  }

  private void fetchAndExpire(Host host, Entry entry) {
    try {
      NatMapping mapping = NatMapping.observe(host, Deadline.after(TIME_TO_LIVE));
      if (entry.mapping().complete(mapping)) {
        Thread.sleep(TIME_TO_LIVE);
      } else {
        mapping.close();
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      entry.mapping().completeExceptionally(e);
    } finally {
      if (cached.compareAndSet(entry, null)) {
        entry.close();
      }
    }
  }

  Optional<Entry> take() {
    return Optional.ofNullable(cached.getAndSet(null));
  }

  @Override
  public void close() {
    Optional.ofNullable(prefetcher).ifPresent(Thread::interrupt);
  }
}
