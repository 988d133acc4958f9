package io.weft.component.mux;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Link;
import io.weft.support.flow.Wire;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One end of a shared link: it dispatches frames to the streams, and sends theirs. Credit bounds
 * each stream's input, so the link is always read and no stream blocks another.
 */
final class MuxSession implements Wire.End {
  private static final int MAX_STREAMS = 32_768;

  /** Far more than a correct peer causes: a stream queues only a few until the peer reads them. */
  private static final int MAX_QUEUED_FRAMES = 8 * MAX_STREAMS;

  private static final Duration IDLE_TIME = Duration.ofSeconds(2);

  final FrameQueue sendQueue = new FrameQueue();
  private final Wire wire;
  private final Map<Long, MuxStream> streams = new ConcurrentHashMap<>();
  private final AtomicLong lastNumber = new AtomicLong();
  private final Thread idleTimer =
      Thread.ofVirtual()
          .name("weft-mux-idle")
          .unstarted(() -> Threads.retryIfOutOfMemory(this::returnIdleCredit));
  private volatile @Nullable String failure;

  /** Creates a session with no threads. {@link #start} creates a running one. */
  MuxSession(Link link) {
    wire = new Wire("mux", link, this);
  }

  static MuxSession start(Link link) {
    MuxSession session = new MuxSession(link);
    session.idleTimer.start();
    session.wire.start();
    return session;
  }

  long nextNumber() {
    return lastNumber.incrementAndGet();
  }

  synchronized MuxStream add(long number, TicketBudget budget) throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
    if (streams.containsKey(number)) {
      throw new ProtocolException("the number of the stream is in use");
    }
    if (streams.size() >= MAX_STREAMS || sendQueue.size() > MAX_QUEUED_FRAMES) {
      throw new IOException(
          "the link carries " + MAX_STREAMS + " streams, which is its limit, or is not being read");
    }
    MuxStream stream = new MuxStream(this, number, budget);
    streams.put(number, stream);
    return stream;
  }

  void remove(MuxStream stream) {
    streams.remove(stream.number, stream);
  }

  boolean receive() {
    return wire.receive();
  }

  void send() {
    wire.send();
  }

  private void returnIdleCredit() {
    try {
      while (true) {
        Thread.sleep(IDLE_TIME);
        streams.values().forEach(MuxStream::returnCreditIfIdle);
        send();
      }
    } catch (InterruptedException theLinkHasEnded) {
      // The session has no more streams to check.
    }
  }

  @Override
  public @Nullable ByteBuffer outgoing() {
    return sendQueue.take();
  }

  /** Frames for a stream that this end has closed are dropped. */
  @Override
  public void frame(int type, long number, long value) throws IOException {
    MuxStream stream = streams.get(number);
    if (stream != null) {
      stream.receive(type, value);
    }
  }

  @Override
  public void data(long number, int before, ByteBuffer piece) throws IOException {
    MuxStream stream = streams.get(number);
    if (stream != null) {
      stream.inbox.put(piece);
    }
  }

  @Override
  public boolean caughtUp() {
    return sendQueue.hasUrgent();
  }

  @Override
  public void ended(@Nullable IOException cause) {
    String reason = cause == null ? "the shared link was closed" : Text.reason(innermost(cause));
    synchronized (this) {
      failure = reason;
    }
    idleTimer.interrupt();
    wire.close();
    streams.values().forEach(stream -> stream.fail(reason));
  }

  /** Returns the root cause, since each layer below has prefixed its own name to the message. */
  private static Throwable innermost(Throwable failure) {
    return failure.getCause() instanceof IOException cause ? innermost(cause) : failure;
  }
}
