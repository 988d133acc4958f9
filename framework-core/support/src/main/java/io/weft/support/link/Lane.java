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
 * One direction of a {@link BlockingLink}: whose turn it is, how that thread waits, and what broke.
 * Its fields belong to the thread that has the {@link #turn}.
 */
abstract class Lane implements Watch {
  static final long NO_TIMEOUT = Long.MAX_VALUE;

  private final Turn turn = new Turn();
  final Custody custody;

  private final Direction direction;
  private final Spinner spinner = Spinner.eager();
  private final Alarm alarm = new Alarm();
  private boolean slept;
  private long sleepingSinceNanos;

  /** Only the text is kept, since an exception would pin the classes of an unloaded bundle. */
  private @Nullable String failure;

  Lane(Direction direction, Custody custody) {
    this.direction = direction;
    this.custody = custody;
  }

  /** Locks both directions, the reader's first. */
  static void lockBoth(Lane reader, Lane writer) {
    reader.turn.takeUninterruptibly();
    writer.turn.takeUninterruptibly();
  }

  static void unlockBoth(Lane reader, Lane writer) {
    writer.turn.leave();
    reader.turn.leave();
  }

  /** Waits for the lock. */
  final void enter(Deadline deadline, long patienceNanos) throws IOException {
    try {
      if (!turn.tryTake() && !turn.take(deadline.atMost(Duration.ofNanos(patienceNanos)))) {
        throw timedOut();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted();
    }
    progress();
  }

  final boolean tryEnter() throws IOException {
    custody.checkOpen();
    return turn.tryTake();
  }

  final void leave() {
    turn.leave();
    Custody.Observer observer = custody.observer.get();
    if (observer != null) {
      observer.touched(direction);
    }
  }

  /** Returns the link, unless it is closed or this direction is broken. */
  final Link link() throws IOException {
    custody.checkOpen();
    checkWhole();
    return requireNonNull(custody.link);
  }

  final void checkWhole() throws IOException {
    if (failure != null) {
      throw new BrokenLinkException(failure, null);
    }
  }

  /** Records that this direction is broken, and returns the exception to throw. */
  final IOException broke(Throwable cause) {
    failure = custody.explain(cause);
    // A verdict says it all, and the trace of the cause could pin a bundle that is being unloaded.
    return new BrokenLinkException(failure, custody.verdict == null ? cause : null);
  }

  /** Notes that a call got somewhere, so that the next pause starts a new wait. */
  final void progress() {
    spinner.reset();
    slept = false;
  }

  /** Waits, after a call that made no progress, until another is worth making. */
  final void pause(Deadline deadline, long patienceNanos) throws IOException {
    if (!spinner.spin()) {
      doze(deadline, patienceNanos);
    }
  }

  private void doze(Deadline deadline, long patienceNanos) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw interrupted();
    }
    long left = deadline.remainingNanos();
    if (patienceNanos != NO_TIMEOUT) {
      long now = System.nanoTime();
      sleepingSinceNanos = slept ? sleepingSinceNanos : now;
      left = Math.min(left, patienceNanos - (now - sleepingSinceNanos));
    }
    slept = true;
    if (left <= 0) {
      throw timedOut();
    }
    sleep(link(), left);
  }

  final void sleep(Link link, long nanos) throws IOException {
    if (!link.ready(direction, this)) {
      alarm.sleep(nanos);
    }
  }

  /** As {@link Link#ready}, for a poller. A link that is broken, closed or in use is ready. */
  final boolean ready(Watch watch) {
    if (!turn.tryTake()) {
      return true;
    }
    try {
      return hasBuffered() || link().ready(direction, watch);
    } catch (IOException | RuntimeException reportedByTheNextCall) {
      return true;
    } finally {
      turn.leave();
    }
  }

  /** Tells whether a call would make progress without the link. */
  boolean hasBuffered() {
    return false;
  }

  final void closeSelector() {
    alarm.close();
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
    alarm.channel(channel, operation, this);
  }

  @Override
  public final void descriptor(int fd) throws IOException {
    alarm.descriptor(fd, this);
  }

  @Override
  public final void wake() {
    alarm.ring();
  }
}
