package io.weft.support.flow;

import io.weft.internal.buffer.ByteQueue;
import io.weft.internal.buffer.WakeupSlot;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a stream that have arrived and not been read, and the credit that bounds them. The
 * sender never has more credit than there is room, so whoever fills it never has to wait.
 *
 * <p>The window doubles when the sender has run out of credit and the reader then runs out of
 * bytes, so a reader that is slow or stalled gains nothing. Past the size that any path needs, it
 * grows only as its {@link CreditWaitMeter} demands, and otherwise shrinks slowly. It is safe for
 * many threads.
 */
public final class Inbox {
  /** Where a window's memory comes from. */
  public interface WindowBudget {
    /** Returns by how much a window of that size may grow now: from nothing to all of its size. */
    long grow(long window);

    /** Takes back what a window has shrunk by. */
    default void release(long bytes) {}
  }

  /** Keeps both ends busy while the other waits for a core: some 10 ms at the speed of TLS. */
  private static final long SHORT_PATH_WINDOW = 8 << 20;

  /** A step too far costs a quarter of two round trips, so this keeps the loss near 2%. */
  private static final int WINDOWS_PER_SHRINK = 8;

  private final WindowBudget budget;
  private final WakeupSlot reader = new WakeupSlot();

  // Guarded by this.
  private final ByteQueue bytes = new ByteQueue();
  private final CreditWaitMeter creditWait;
  private long window;
  private long received;
  private long limit;
  private long limitWhenGrown;
  private long receivedWhenResized;
  private boolean growthRequested;
  private boolean ended;
  private boolean shut;
  private @Nullable String failure;

  /** Lets a reader that spins do so without the lock. */
  private volatile boolean readable;

  /** Makes one whose sender has {@code window} bytes of credit. */
  public Inbox(long window, WindowBudget budget) {
    this(window, budget, System::nanoTime);
  }

  Inbox(long window, WindowBudget budget, LongSupplier clock) {
    this.creditWait = new CreditWaitMeter(clock);
    this.budget = budget;
    this.window = window;
    this.limit = window;
  }

  /** Adds all of {@code src}. */
  public synchronized void put(ByteBuffer src) throws ProtocolException {
    if (ended || src.remaining() > limit - received) {
      throw new ProtocolException("the other end sent beyond its credit, or after its end");
    }
    received += src.remaining();
    creditWait.arrived();
    if (!shut) {
      bytes.put(src, src.remaining());
      wakeReader();
    }
  }

  /** Notes the clean end of the stream. */
  public synchronized void end() {
    ended = true;
    wakeReader();
  }

  /** Has reads fail once they have taken what is here, unless the stream has ended. */
  public synchronized void fail(String reason) {
    failure = failure != null ? failure : reason;
    wakeReader();
  }

  private void wakeReader() {
    readable = true;
    reader.ring();
  }

  /** Notes that the sender has run out of credit. */
  public synchronized void senderBlocked() {
    creditWait.blocked();
    growthRequested = received >= limitWhenGrown;
    growIfStarved();
  }

  private void growIfStarved() {
    if (growthRequested && bytes.size() == 0 && !shut) {
      growthRequested = false;
      if (creditWait.wasCreditLimited() || window < SHORT_PATH_WINDOW) {
        window += budget.grow(window);
        receivedWhenResized = received;
      }
      limitWhenGrown = received + window;
    }
  }

  /** Reads as {@link Link#read} does. */
  public int read(ByteBuffer dst) throws IOException {
    if (!readable) {
      return 0;
    }
    synchronized (this) {
      int count = (int) Math.min(bytes.size(), dst.remaining());
      if (count == 0 && !ended && failure != null) {
        throw new IOException(failure);
      }
      if (count == 0) {
        return ended ? -1 : 0;
      }
      bytes.copy(0, dst, count);
      bytes.drop(count);
      readable = bytes.size() > 0 || ended || failure != null;
      growIfStarved();
      return count;
    }
  }

  /** Answers as {@link Link#ready} does for reading. */
  public boolean ready(Watch watch) {
    reader.arm(watch);
    return readable;
  }

  /** Returns credit that the caller must pass to the sender, or 0 if too little has come free. */
  public synchronized long grant() {
    long free = received - bytes.size() + window - limit;
    if (free < window / 4 || ended || shut) {
      return 0;
    }

    if (received - receivedWhenResized > WINDOWS_PER_SHRINK * window
        && window > SHORT_PATH_WINDOW) {
      // Of credit that has come free, so that the window still covers all that may arrive.
      long cut = Math.min(window / 4, window - SHORT_PATH_WINDOW);
      budget.release(cut);
      window -= cut;
      free -= cut;
      receivedWhenResized = received;
    }
    limit += free;
    return free;
  }

  /** Narrows the window by credit that the sender has given back, and returns what that frees. */
  public synchronized long reclaim(long credit) throws ProtocolException {
    if (credit < 0 || credit >= limit - received) {
      throw new ProtocolException("the other end gave back credit that it did not have");
    }
    limit -= credit;
    limitWhenGrown = 0;
    window -= shut ? 0 : credit;
    return shut ? 0 : credit;
  }

  /** Discards all bytes, now and later. Returns the window, and on later calls 0. */
  public synchronized long shut() {
    bytes.drop(bytes.size());
    long freed = shut ? 0 : window;
    shut = true;
    return freed;
  }

  /** Returns the number of bytes that have arrived since the start. */
  public synchronized long received() {
    return received;
  }

  /** Returns the number of bytes that the sender may send from the start. */
  public synchronized long limit() {
    return limit;
  }

  /** Returns whether the end has arrived. */
  public synchronized boolean ended() {
    return ended;
  }
}
