package io.weft.rendezvous.relay;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.net.TcpSockets;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Copies one direction of a relayed link, on the thread of the client whose bytes it reads. Without
 * a bandwidth limit it leaves the copying to a {@link RelayLoop} whenever nothing has to wait. No
 * more is read until the last bytes are written, so TCP provides the flow control.
 *
 * <p>A failed read aborts both clients. A failed write need not: the destination may have closed
 * cleanly, and then what it sent must still be delivered to the other client.
 */
final class RelayCopier {
  private static final int BUFFER_BYTES = 64 * 1024;

  /** For a direction whose own thread reads only the first bytes and the end. */
  private static final int SMALL_BUFFER_BYTES = 1024;

  private static final Duration ANNOUNCE_TIMEOUT = Duration.ofSeconds(10);

  /** How often a blocked write checks whether its source has gone. */
  private static final long STALL_NANOS = Duration.ofSeconds(1).toNanos();

  private interface Write {
    void attempt() throws IOException;
  }

  final TlsConnection source;

  /** Whether the source is the initiator, which is the end that named the other. */
  final boolean initiator;

  /** The bytes read from the source. */
  final LongAdder bytes = new LongAdder();

  private final BandwidthLimiter.Throttle throttle;
  private final ByteBuffer buffer;
  private final CountDownLatch done = new CountDownLatch(1);
  private volatile @Nullable RelayLoop loop;
  private volatile @Nullable RelayCopier reverse;

  /** Set by the reverse direction once it can no longer write to this one's source. */
  private volatile boolean sourceGone;

  RelayCopier(TlsConnection source, BandwidthLimiter.Throttle throttle, boolean initiator) {
    this.initiator = initiator;
    this.source = source;

    this.throttle = throttle;
    this.buffer =
        ByteBuffer.allocate(
            throttle.isUnlimited()
                ? SMALL_BUFFER_BYTES
                : (int) Math.min(BUFFER_BYTES, throttle.sliceBytes()));
  }

  /** Joins two directions, which then share a loop. */
  void pairWith(RelayCopier other, RelayLoop shared) {
    loop = shared;
    other.loop = shared;
    reverse = other;
    other.reverse = this;
  }

  /** Reads the first bytes, which {@link #run} passes on. */
  void readAhead(Deadline deadline) throws IOException {
    source.link.read(buffer, deadline);
  }

  /** Tells both clients that they are joined, or aborts both. */
  void announce() {
    try {
      // This source first, since the reverse direction is running and forwards any answer at once.
      source.send(new RelayJoined(), Deadline.after(ANNOUNCE_TIMEOUT));
      reverse().source.send(new RelayJoined(), Deadline.after(ANNOUNCE_TIMEOUT));
    } catch (IOException e) {
      abort(e);
    }
  }

  /** Copies until both directions have ended, and closes the source. */
  void run() {
    BlockingLink sink = reverse().source.link;
    try (RelayLoop.Route route = Objects.requireNonNull(loop).add(source.link, sink, bytes)) {
      copy(route, sink);
    } catch (IOException e) {
      abort(e);
    } finally {
      done.countDown();
    }
    try {
      reverse().done.await();
      source.link.finish();
    } catch (InterruptedException e) {
      abort(e);
    }
  }

  private void copy(RelayLoop.Route route, BlockingLink sink) throws IOException {
    while (true) {
      if (buffer.position() == 0) {
        if (throttle.isUnlimited() && !copyOnLoop(route, sink)) {
          return;
        }
        if (source.link.read(buffer, Deadline.NONE) < 0) {
          break;
        }
      }
      throttle.acquire(buffer.flip().remaining());
      bytes.add(buffer.remaining());
      if (!write(sink, buffer)) {
        return;
      }
      buffer.clear();
    }
    deliver(() -> sink.closeWrite(Deadline.NONE, STALL_NANOS));
  }

  /** Returns true when the source is done, and false if the sink has gone. */
  private boolean copyOnLoop(RelayLoop.Route route, BlockingLink sink) throws IOException {
    while (true) {
      switch (route.copyUntilStopped()) {
        case RelayLoop.SourceDone _ -> {
          return true;
        }
        case RelayLoop.SinkFull(ByteBuffer rest) -> {
          if (!write(sink, rest)) {
            return false;
          }
        }
        case RelayLoop.SinkFailed(IOException failure) -> {
          handleFailedWrite(failure);
          return false;
        }
      }
    }
  }

  private boolean write(BlockingLink sink, ByteBuffer src) throws IOException {
    return deliver(() -> sink.write(src, Deadline.NONE, STALL_NANOS));
  }

  /** Returns false if the sink has gone. The reverse direction then finds out whether cleanly. */
  private boolean deliver(Write write) throws IOException {
    Deadline giveUp = Deadline.NONE;
    while (!Thread.currentThread().isInterrupted()) {
      try {
        write.attempt();
        return true;
      } catch (SocketTimeoutException stalled) {
        // The data of a source that has gone gets the same close timeout as on a direct link.
        giveUp = sourceGone ? giveUp.atMost(BlockingLink.CLOSE_TIMEOUT) : giveUp;
        if (giveUp.expired()) {
          throw stalled;
        }
      } catch (IOException e) {
        handleFailedWrite(e);
        return false;
      }
    }
    throw Threads.interrupted();
  }

  /** Throws the failure, unless the sink may have closed cleanly. */
  private void handleFailedWrite(IOException failure) throws IOException {
    // The kernel reports a reset that follows a clean end as a broken pipe instead. A proxy may
    // forward only the reset, so the reverse direction gets a moment to read that end.
    if (failure instanceof InterruptedIOException
        || (TcpSockets.isReset(failure) && !reverse().endsSoon())) {
      throw failure;
    }
    reverse().sourceGone = true;
  }

  private boolean endsSoon() throws InterruptedIOException {
    try {
      return done.await(STALL_NANOS, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  private void abort(Exception cause) {
    LOG.debug("the relayed link of " + source + " broke: " + Text.reason(cause));
    source.link.close();
    reverse().source.link.close();
  }

  RelayCopier reverse() {
    return Objects.requireNonNull(reverse);
  }
}
