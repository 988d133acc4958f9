package io.weft.support.link;

import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.SelectableChannel;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a {@link BlockingLink}: whose turn it is, how that thread waits, and what broke.
 * All but {@link #wake} is for the thread that holds {@link #turn}.
 */
final class Lane implements Watch {
  final ReentrantLock turn = new ReentrantLock();

  private final Direction direction;
  private final Spinner spinner = new Spinner();
  private final Alarm alarm = new Alarm();
  private boolean slept;
  private long sleepingSinceNanos;

  /** Only the text is kept, since an exception would pin the classes of an unloaded bundle. */
  private @Nullable String failure;

  Lane(Direction direction) {
    this.direction = direction;
  }

  /** Waits for this direction's turn. */
  void enter(Deadline deadline, long patienceNanos) throws IOException {
    if (turn.tryLock()) {
      return;
    }
    try {
      if (!turn.tryLock(Math.min(deadline.remainingNanos(), patienceNanos), TimeUnit.NANOSECONDS)) {
        throw timedOut();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted();
    }
  }

  /** Notes that a call started or got somewhere, so that the next pause starts a new wait. */
  void progress() {
    spinner.reset();
    slept = false;
  }

  /** Waits, after a call that made no progress, until another is worth making. */
  void pause(Link link, Deadline deadline, long patienceNanos) throws IOException {
    if (spinner.spin()) {
      return;
    }
    if (Thread.currentThread().isInterrupted()) {
      throw interrupted();
    }
    long left = deadline.remainingNanos();
    if (patienceNanos != BlockingLink.PATIENT) {
      long now = System.nanoTime();
      if (!slept) {
        sleepingSinceNanos = now;
      }
      left = Math.min(left, patienceNanos - (now - sleepingSinceNanos));
    }
    slept = true;
    if (left <= 0) {
      throw timedOut();
    }
    sleep(link, left);
  }

  void sleep(Link link, long nanos) throws IOException {
    if (!link.ready(direction, this)) {
      alarm.sleep(nanos);
    }
  }

  /** Records that this direction is broken, and returns the exception to throw. */
  IOException fail(String message, Throwable cause) {
    failure = message;
    return new IOException(message, cause);
  }

  void checkWhole() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  void close() {
    alarm.close();
  }

  private SocketTimeoutException timedOut() {
    return new SocketTimeoutException(direction.name().toLowerCase(Locale.ROOT) + " timed out");
  }

  private InterruptedIOException interrupted() {
    return new InterruptedIOException(direction.name().toLowerCase(Locale.ROOT) + " interrupted");
  }

  @Override
  public boolean sleeping() {
    return true;
  }

  @Override
  public void channel(SelectableChannel channel, int operation) throws IOException {
    alarm.channel(channel, operation, this);
  }

  @Override
  public void descriptor(int fd) throws IOException {
    alarm.descriptor(fd, this);
  }

  @Override
  public void wake() {
    alarm.ring();
  }
}
