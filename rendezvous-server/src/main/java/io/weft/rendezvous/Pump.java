package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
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
 * One direction of a relayed link, run by the thread of the client whose bytes it reads. It holds
 * one buffer and reads no more until that is written, so back-pressure is the kernel's.
 *
 * <p>A failed read aborts both clients. A failed write need not: the client that it was meant for
 * may have closed cleanly, and then what that client sent is still owed to the other.
 */
final class Pump {
  private static final int BUFFER_BYTES = 64 * 1024;
  private static final Duration ANNOUNCE_LIMIT = Duration.ofSeconds(10);

  /** How often a blocked write looks whether its source has gone. */
  private static final long STALL_NANOS = Duration.ofSeconds(1).toNanos();

  private interface Write {
    void attempt() throws IOException;
  }

  final Client source;

  /** Whether its source is the end that named the other. */
  final boolean calls;

  /** What it has read from its source. */
  final LongAdder bytes = new LongAdder();

  private final Bandwidth.Share share;
  private final ByteBuffer buffer;
  private final CountDownLatch done = new CountDownLatch(1);
  private volatile @Nullable Pump reverse;

  /** Set by the reverse pump once it can no longer write to this one's source. */
  private volatile boolean sourceGone;

  Pump(Client source, Bandwidth.Share share, boolean calls) {
    this.calls = calls;
    this.source = source;

    this.share = share;
    this.buffer = ByteBuffer.allocate((int) Math.min(BUFFER_BYTES, share.turnBytes()));
  }

  void pairWith(Pump other) {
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
      // This one first, since the other's pump is running and passes on whatever that answers.
      source.send(new RelayJoined(), Deadline.after(ANNOUNCE_LIMIT));
      reverse().source.send(new RelayJoined(), Deadline.after(ANNOUNCE_LIMIT));
    } catch (IOException e) {
      abort(e);
    }
  }

  /** Pumps until both directions have ended, and closes the source. */
  void run() {
    try {
      copy();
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

  private void copy() throws IOException {
    BlockingLink sink = reverse().source.link;
    while (buffer.position() > 0 || source.link.read(buffer, Deadline.NONE) >= 0) {
      share.pay(buffer.flip().remaining());
      bytes.add(buffer.remaining());
      if (!deliver(() -> sink.write(buffer, Deadline.NONE, STALL_NANOS))) {
        return;
      }
      buffer.clear();
    }
    deliver(() -> sink.closeWrite(Deadline.NONE, STALL_NANOS));
  }

  /** Returns false if the sink has gone, and the reverse pump is to find out how. */
  private boolean deliver(Write write) throws IOException {
    Deadline giveUp = Deadline.NONE;
    while (!Thread.currentThread().isInterrupted()) {
      try {
        write.attempt();
        return true;
      } catch (SocketTimeoutException stalled) {
        // A source that has gone is owed as long a wait as a direct link would give it.
        giveUp = sourceGone ? giveUp.atMost(BlockingLink.CLOSE_TIMEOUT) : giveUp;
        if (giveUp.expired()) {
          throw stalled;
        }
      } catch (IOException e) {
        // The kernel reports a reset that follows a clean end as a broken pipe instead. A proxy may
        // pass on only the reset, so the reverse pump gets a moment to come upon that end.
        if (e instanceof InterruptedIOException
            || (Text.reason(e).contains("reset") && !reverse().endsSoon())) {
          throw e;
        }
        reverse().sourceGone = true;
        return false;
      }
    }
    throw Threads.interrupted();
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

  Pump reverse() {
    return Objects.requireNonNull(reverse);
  }
}
