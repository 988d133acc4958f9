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
 * A stream's receive buffer, with credit-based flow control. The sender never has more credit than
 * there is room, so the thread that fills the buffer never waits. It is thread-safe.
 *
 * <p>The window doubles when the sender has run out of credit and the reader then runs out of
 * bytes, so a slow or stalled reader does not enlarge it. Above 8 MiB it grows only if waiting for
 * credit leaves the path idle, and otherwise shrinks slowly.
 */
public final class Inbox {
  /** The memory limit for a window. */
  public interface WindowBudget {
    /** Returns by how much a window of that size may grow now: from nothing to all of its size. */
    long grow(long window);

    /** Takes back what a window has shrunk by. */
    default void release(long bytes) {}
  }

  /** Keeps each end busy while the other waits for a core: about 10 ms at the speed of TLS. */
  private static final long SHORT_PATH_WINDOW = 8 << 20;

  /** Shrinking too far costs a quarter of two round trips, so this keeps the loss near 2%. */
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

  /** Creates an inbox whose sender starts with {@code window} bytes of credit. */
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
    bypass(src.remaining());
    if (!shut) {
      bytes.put(src, src.remaining());
      wakeReader();
    }
  }

  /** Counts bytes as received and read, for a caller that passes them on itself. */
  public synchronized void bypass(int count) throws ProtocolException {
    if (ended || count > limit - received) {
      throw new ProtocolException("the other end sent beyond its credit, or after its end");
    }
    received += count;
    creditWait.arrived();
  }

  /** Grows the window as far as the budget allows, which costs nothing while it is bypassed. */
  public synchronized void maximizeWindow() {
    for (long step; (step = budget.grow(window)) > 0; ) {
      window += step;
    }
  }

  /** Notes the clean end of the stream. */
  public synchronized void end() {
    ended = true;
    wakeReader();
  }

  /** Makes reads fail once the buffer is empty, unless the stream has ended cleanly. */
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
      // Only ungranted credit is cut, so the window still covers all that may arrive.
      long cut = Math.min(window / 4, window - SHORT_PATH_WINDOW);
      budget.release(cut);
      window -= cut;
      free -= cut;
      receivedWhenResized = received;
    }
    limit += free;
    return free;
  }

  /** Shrinks the window by credit that the sender has returned. Returns the bytes freed. */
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

  /** Returns the stream offset up to which the sender may send. */
  public synchronized long limit() {
    return limit;
  }

  public synchronized boolean ended() {
    return ended;
  }
}
