package io.weft.support.flow;

import io.weft.internal.lifecycle.Threads;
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
 * Sends and receives {@link Frames} on a link. The link is read continuously. A caller of {@link
 * #send} writes on its own thread, and a background thread finishes what the link has no room for.
 */
public final class Wire {

  private static final long LAST_READS_MILLIS = 1000;

  /** Bounds the time that one caller spends sending the frames of others. */
  private static final int WRITES_PER_CALLER = 4;

  /** The protocol at one end of a wire. No method may block. */
  public interface End extends Frames.Handler {
    /**
     * Returns the next bytes to send, or null. The previous buffer has been sent and may be reused.
     */
    @Nullable ByteBuffer outgoing();

    /** Is called after the frames of one read. Returns whether there is now something to send. */
    boolean caughtUp();

    /** Is called when the input ends, with null after a clean end. */
    void ended(@Nullable IOException failure);
  }

  private final String name;
  private final BlockingLink link;
  private final End end;
  private final WireReader reader;

  /** Pending calls of {@link #send}. The thread that raises it from 0 is the writer. */
  private final AtomicInteger sendRequests = new AtomicInteger();

  /** Takes over {@code link}. The name is that of the layer. */
  public Wire(String name, Link link, End end) {
    this.name = name;
    this.link = new BlockingLink(link, "the path");
    this.end = end;
    this.reader = new WireReader(name, this.link, end, this::send);
  }

  /** Starts reading, and sends what is pending. */
  public void start() {
    reader.start();
    send();
  }

  /**
   * Tries to read on this thread without waiting, and returns whether anything arrived. It is for a
   * caller that has run out of bytes and holds no lock of the {@link End}.
   */
  public boolean receive() {
    return reader.readOnCaller();
  }

  /** Sends the pending frames of the {@link End}, without waiting. */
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
          Threads.startVirtual("weft-" + name + "-write", () -> sendBlocking(out));
          return;
        }
      }
    } catch (IOException e) {
      Threads.startVirtual("weft-" + name + "-write", () -> abortAfterLastReads(e));
    }
  }

  /**
   * Retries a blocked write, after an acknowledgement has shown that the link has room. Linux
   * reports a socket as writable only when a third of its buffer is free. If that buffer is no
   * larger than the TCP window, the socket has by then run out of bytes to send.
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

  /** After a write failure, gives the reader time to take what has arrived and to end by itself. */
  private void abortAfterLastReads(IOException cause) {
    if (!link.released()
        .copy()
        .completeOnTimeout(false, LAST_READS_MILLIS, TimeUnit.MILLISECONDS)
        .join()) {
      link.abort(Text.reason(cause));
    }
  }

  /** Returns the next bytes to send. After null the caller is no longer the writer. */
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

  public void close() {
    link.close();
  }
}
