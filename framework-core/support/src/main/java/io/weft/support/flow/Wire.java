package io.weft.support.flow;

import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@link Frames} moving on a link. Its {@link WireReader} reads it all the time. Whoever has
 * something to send writes it, and leaves to another thread only what the link has no room for.
 */
public final class Wire {

  private static final long LAST_READS_MILLIS = 1000;

  /** So that a caller is not kept at sending for others. */
  private static final int WRITES_PER_CALLER = 4;

  /** The protocol at one end of a wire. No method may block. */
  public interface End extends Frames.Handler {
    /** Returns the next bytes to send, or null. The last that it returned have all been sent. */
    @Nullable ByteBuffer outgoing();

    /** Learns that what one read gave has been handled, and tells whether there is more to send. */
    boolean caughtUp();

    /** Learns that nothing more will arrive: after a failure, or else after a clean end. */
    void ended(@Nullable IOException failure);
  }

  private final String name;
  private final BlockingLink link;
  private final End end;
  private final WireReader reader;

  /** Calls of {@link #send} that have not been served. Whoever raises it from 0 is the writer. */
  private final AtomicInteger sendRequests = new AtomicInteger();

  /** Takes over {@code link}. The name is that of the layer. */
  public Wire(String name, Link link, End end) {
    this.name = name;
    this.link = new BlockingLink(link, "the path");
    this.end = end;
    this.reader = new WireReader(name, this.link, end, this::send);
  }

  /** Begins to read, and sends what there is. */
  public void start() {
    reader.start();
    send();
  }

  /**
   * Offers to read on this thread, for a caller that has run out of bytes and holds no lock of the
   * end. It does not wait, and tells whether anything arrived.
   */
  public boolean receive() {
    return reader.readOnCaller();
  }

  /** Sends what the end has, without waiting. */
  public void send() {
    if (sendRequests.getAndIncrement() > 0) {
      return;
    }
    try {
      for (int writes = 1; ; writes++) {
        ByteBuffer out = next();
        if (out == null) {
          return;
        }
        while (out.hasRemaining() && link.tryWrite(out) > 0) {
          // It takes more.
        }
        if (out.hasRemaining() || !link.tryFlush() || writes == WRITES_PER_CALLER) {
          Thread.ofVirtual().name("weft-" + name + "-write").start(() -> sendBlocking(out));
          return;
        }
      }
    } catch (IOException e) {
      Thread.ofVirtual().name("weft-" + name + "-write").start(() -> abortAfterLastReads(e));
    }
  }

  /**
   * Learns that bytes have arrived at the other end, so a full link has room again. Linux would say
   * so only when a third of a socket's buffer is free. If that buffer is no larger than the window,
   * the socket has by then run out of bytes to send.
   */
  public void retryWrite() {
    if (sendRequests.get() > 0) {
      link.retryWrite();
    }
  }

  private void sendBlocking(ByteBuffer first) {
    try {
      for (ByteBuffer out = first; out != null; out = next()) {
        link.write(out, Deadline.NONE);
      }
    } catch (IOException e) {
      abortAfterLastReads(e);
    }
  }

  /** Nobody writes again. The reader first takes what has arrived, and mostly ends by itself. */
  private void abortAfterLastReads(IOException cause) {
    if (!link.released()
        .copy()
        .completeOnTimeout(false, LAST_READS_MILLIS, TimeUnit.MILLISECONDS)
        .join()) {
      link.abort(Text.reason(cause));
    }
  }

  /** Returns more to send, or else null, and then the caller is no longer the writer. */
  private @Nullable ByteBuffer next() {
    while (true) {
      int served = sendRequests.get();
      ByteBuffer out = end.outgoing();
      if (out != null || sendRequests.compareAndSet(served, 0)) {
        return out;
      }
    }
  }

  /** Closes so that the other end sees a clean end, if the link has room for that now. */
  public void finish() {
    link.finish();
  }

  /** Closes at once. */
  public void close() {
    link.close();
  }
}
