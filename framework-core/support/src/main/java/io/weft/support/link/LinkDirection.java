package io.weft.support.link;

import static java.util.Objects.requireNonNull;

import io.weft.internal.poll.Spinner;
import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a {@link BlockingLink}: its lock, the spinning and parking of the thread that
 * holds the lock, and its first failure. Mutable fields are guarded by {@link #lock}.
 */
abstract class LinkDirection implements Watch {
  static final long NO_TIMEOUT = Long.MAX_VALUE;

  private final DirectionLock lock = new DirectionLock();
  final LinkState state;

  private final Direction direction;
  private final Spinner spinner = Spinner.eager();
  private final Parker parker = Parker.forOneLink();
  private boolean slept;
  private long sleepingSinceNanos;

  /** Only the text is kept, since an exception would pin the classes of an unloaded bundle. */
  private @Nullable String failure;

  LinkDirection(Direction direction, LinkState state) {
    this.direction = direction;
    this.state = state;
  }

  /** Locks both directions, the reader's first. */
  static void lockBoth(LinkDirection reader, LinkDirection writer) {
    reader.lock.lockUninterruptibly();
    writer.lock.lockUninterruptibly();
  }

  static void unlockBoth(LinkDirection reader, LinkDirection writer) {
    writer.lock.unlock();
    reader.lock.unlock();
  }

  /** Waits for the lock. */
  final void enter(Deadline deadline, long timeoutNanos) throws IOException {
    try {
      if (!lock.tryLock() && !lock.lock(deadline.atMost(Duration.ofNanos(timeoutNanos)))) {
        throw timedOut();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted();
    }
    progress();
  }

  final boolean tryEnter() throws IOException {
    state.checkOpen();
    return lock.tryLock();
  }

  final void leave() {
    lock.unlock();
    LinkState.Observer observer = state.observer.get();
    if (observer != null) {
      observer.touched(direction);
    }
  }

  /** Returns the link, unless it is closed or this direction is broken. */
  final Link link() throws IOException {
    state.checkOpen();
    checkNotFailed();
    return requireNonNull(state.link);
  }

  final void checkNotFailed() throws IOException {
    if (failure != null) {
      throw new BrokenLinkException(failure, null);
    }
  }

  /** Records that this direction is broken, and returns the exception to throw. */
  final IOException fail(Throwable cause) {
    failure = state.explain(cause);
    // An explicit reason needs no cause, whose stack trace could pin an unloaded bundle.
    return new BrokenLinkException(failure, state.failureReason == null ? cause : null);
  }

  /** Records that a call made progress, so that the next pause starts a new wait. */
  final void progress() {
    spinner.reset();
    slept = false;
  }

  /** Spins or sleeps after a call that made no progress, until the link may be ready. */
  final void pause(Deadline deadline, long timeoutNanos) throws IOException {
    if (!spinner.spin()) {
      sleepOrTimeOut(deadline, timeoutNanos);
    }
  }

  private void sleepOrTimeOut(Deadline deadline, long timeoutNanos) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw interrupted();
    }
    long left = deadline.remainingNanos();
    if (timeoutNanos != NO_TIMEOUT) {
      long now = System.nanoTime();
      sleepingSinceNanos = slept ? sleepingSinceNanos : now;
      left = Math.min(left, timeoutNanos - (now - sleepingSinceNanos));
    }
    slept = true;
    if (left <= 0) {
      throw timedOut();
    }
    sleep(link(), left);
  }

  final void sleep(Link link, long nanos) throws IOException {
    if (!link.ready(direction, this)) {
      parker.park(nanos);
    }
  }

  /** As {@link Link#ready}, for a poller. A link that is broken, closed or in use is ready. */
  final boolean ready(Watch watch) {
    if (!lock.tryLock()) {
      return true;
    }
    try {
      return hasBuffered() || link().ready(direction, watch);
    } catch (IOException | RuntimeException reportedByTheNextCall) {
      return true;
    } finally {
      lock.unlock();
    }
  }

  /** Tells whether a call would make progress without the link. */
  boolean hasBuffered() {
    return false;
  }

  final void closeSelector() {
    parker.close();
  }

  private SocketTimeoutException timedOut() {
    return new SocketTimeoutException(direction.name().toLowerCase(Locale.ROOT) + " timed out");
  }

  private InterruptedIOException interrupted() {
    return new InterruptedIOException(direction.name().toLowerCase(Locale.ROOT) + " interrupted");
  }

  @Override
  public final boolean sleeping() {
    return true;
  }

  @Override
  public final void channel(SelectableChannel channel, int operation) throws IOException {
    parker.channel(channel, operation, this);
  }

  @Override
  public final void descriptor(int fd) throws IOException {
    parker.descriptor(fd, this);
  }

  @Override
  public final void wake() {
    parker.wakeUp();
  }
}
