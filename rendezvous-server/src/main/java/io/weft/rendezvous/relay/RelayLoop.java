package io.weft.rendezvous.relay;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.Poller;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.LinkPoller;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * An event loop that copies for many relayed links, with one buffer and no thread switch. It copies
 * only while bytes simply pass. A full sink, the end of a stream and every failure go back to the
 * direction's own thread, which may block.
 */
final class RelayLoop implements Closeable {
  private static final int BUFFER_BYTES = 64 * 1024;
  private static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

  /** Why the loop has stopped copying one direction. */
  sealed interface Stop {}

  /** The source has ended, broken or been closed. The next read tells which. */
  record SourceDone() implements Stop {}

  /** The sink has yet to take or to flush these bytes, which are counted already. */
  record SinkFull(ByteBuffer rest) implements Stop {}

  /** A write to the sink has thrown. */
  record SinkFailed(IOException failure) implements Stop {}

  private final LinkPoller<Route> poller = LinkPoller.spinning();
  private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);

  // Guarded by this.
  private @Nullable Thread thread;

  /** Adds a direction, until the result is closed. */
  @SuppressWarnings("FutureReturnValueIgnored") // Adding to the queue does not throw.
  Route add(BlockingLink source, BlockingLink sink, LongAdder bytes) {
    Route route = new Route(source, sink, bytes);
    source.released().thenRun(() -> route.stops.add(new SourceDone()));
    return route;
  }

  private synchronized void start() {
    if (thread == null) {
      thread =
          Threads.startDaemon("weft-rendezvous-relay", () -> Threads.retryIfOutOfMemory(this::run));
    }
  }

  private void run() {
    while (true) {
      try {
        poller.poll(FOREVER, (route, _, _) -> route.copyOnce());
      } catch (ClosedChannelException withTheServer) {
        return;
      } catch (IOException e) {
        LOG.debug("the relay could not wait for its links: " + Text.reason(e));
      }
    }
  }

  @Override
  public synchronized void close() {
    poller.close();
    if (thread != null) {
      Threads.join(thread);
    }
  }

  /** One direction of a relayed link. */
  final class Route implements AutoCloseable {
    private final BlockingLink source;
    private final BlockingLink sink;
    private final LongAdder bytes;

    /** Holds at most the loop's stop and that for the closing of the source. */
    private final BlockingQueue<Stop> stops = new LinkedBlockingQueue<>();

    private volatile Poller.@Nullable Key key;

    /** Whether the loop, and not the direction's own thread, may use the two links. */
    private volatile boolean copying;

    private Route(BlockingLink source, BlockingLink sink, LongAdder bytes) {
      this.source = source;
      this.sink = sink;
      this.bytes = bytes;
    }

    /** Has the loop copy, and waits until it stops. */
    Stop copyUntilStopped() throws InterruptedIOException {
      start();
      Poller.Key known = key;
      if (known == null) {
        known = source.register(poller, this);
        key = known;
      }
      copying = true;
      known.interest(true, false);
      try {
        return stops.take();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
    }

    /** The poller would keep a source for ever that was closed before it was registered. */
    @Override
    public void close() {
      Poller.Key known = key;
      if (known != null) {
        known.cancel();
      }
    }

    private void copyOnce() {
      Poller.Key known = key;
      if (known == null || !copying) {
        return;
      }
      Stop stop;
      try {
        stop = transfer();
      } catch (RuntimeException | OutOfMemoryError e) {
        // Bytes may be lost, so the link must not go on.
        source.abort("the relay could not copy its bytes: " + Text.reason(e));
        stop = new SourceDone();
      }
      if (stop != null) {
        copying = false;
        known.interest(false, false);
        stops.add(stop);
      }
    }

    /** Returns null if the loop can go on. */
    private @Nullable Stop transfer() {
      try {
        int count = source.tryRead(buffer.clear());
        if (count <= 0) {
          return count == 0 ? null : new SourceDone();
        }
        bytes.add(count);
      } catch (IOException thrownAgainByTheNextRead) {
        return new SourceDone();
      }
      try {
        for (buffer.flip(); buffer.hasRemaining() && sink.tryWrite(buffer) > 0; ) {
          // A write may take only one TLS record.
        }
        return !buffer.hasRemaining() && sink.tryFlush()
            ? null
            : new SinkFull(ByteBuffer.allocate(buffer.remaining()).put(buffer).flip());
      } catch (IOException e) {
        return new SinkFailed(e);
      }
    }
  }
}
