package io.weft.support.fabric;

import io.weft.internal.buffer.WakeupSlot;
import io.weft.internal.poll.Spinner;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Watch;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Pipe} with its lock, its sleepers and its native resources. Callers drive the pipe while
 * they use it. Once they stop, or one sleeps, the {@link Minder} takes over: libraries move bytes
 * only while somebody polls, and heartbeats must go on.
 */
final class Conduit {
  /** How soon the minder takes over from a caller who has gone. */
  private static final long GLANCE_NANOS = 1_000_000;

  /**
   * How long a platform thread polls on after the last slot. Waking it takes two hand-offs, for
   * which the peer would go to sleep too, and a library's bulk moves only while both ends poll.
   */
  private static final long SPIN_NANOS = 500_000;

  private static final long NO_TIMER = -1;

  // With nothing to sleep on, the minder naps for an eighth of the time since the last message.
  private static final long SHORTEST_NAP_NANOS = 50_000;
  private static final long LONGEST_NAP_NANOS = 25_000_000;
  private static final int NAPS_PER_SILENCE = 8;

  private static final int SPINS_FOR_LOCK = 256;

  final Slots slots;
  final Via via;
  final Endpoint endpoint;
  final Liveness liveness = new Liveness();

  private final Minder minder;
  private final Consumer<Conduit> onDestroy;
  private final ReentrantLock lock = new ReentrantLock();
  private final WakeupSlot readers = new WakeupSlot();
  private final WakeupSlot writers = new WakeupSlot();

  /** One object, so that the minder lists it once however often it is asked to watch. */
  @SuppressWarnings("UnnecessaryLambda")
  private final Runnable onEvent = () -> visit(NO_TIMER);

  // Guarded by lock.
  private final Pipe pipe;
  private boolean resting;
  private @Nullable Future<?> timer;
  private long busyAtNanos;
  private long trafficSeen;

  // The same, but for onTime. A stale value of the first costs a visit, or a glance's delay.
  private boolean touched;
  private volatile long timerNumber;
  private volatile long timerDueNanos;
  private volatile long beatDueNanos;

  /** Null while a link uses the pipe. */
  private @Nullable Deadline expiry;

  private boolean kept;
  private volatile boolean destroyed;

  Conduit(Slots slots, Via via, Endpoint endpoint, Minder minder, Consumer<Conduit> onDestroy) {
    this.minder = minder;
    this.onDestroy = onDestroy;
    this.slots = slots;
    this.via = via;
    this.endpoint = endpoint;
    this.pipe = new Pipe(endpoint, slots);
  }

  void connect(byte[] peersAddress) throws IOException {
    enter();
    try {
      endpoint.connect(peersAddress);
      beatDueNanos = System.nanoTime() + Liveness.BEAT.toNanos();
      visitWithin(GLANCE_NANOS);
    } finally {
      leave();
    }
  }

  /** Takes the lock for a caller, who must {@link #leave} unless this throws. */
  Pipe enter() throws IOException {
    lock();
    if (destroyed) {
      lock.unlock();
      throw new IOException("the fabric has been closed");
    }
    touched = true;
    if (resting) {
      resting = false;
      visitWithin(GLANCE_NANOS);
    }
    return pipe;
  }

  /** The other direction holds the lock for a poll or a copy, which is shorter than parking. */
  private void lock() {
    for (int spins = 0; !lock.tryLock(); spins++) {
      if (spins == SPINS_FOR_LOCK) {
        lock.lock();
        return;
      }
      Thread.onSpinWait();
    }
  }

  void leave() {
    boolean wakeReader = readers.isArmed() && pipe.isReady(Direction.READ);
    boolean wakeWriter = writers.isArmed() && pipe.isReady(Direction.WRITE);
    lock.unlock();
    if (wakeReader) {
      readers.ring();
    }
    if (wakeWriter) {
      writers.ring();
    }
  }

  /** As {@link io.weft.spi.Link#ready}. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  boolean ready(Direction direction, Watch watch) throws IOException {
    enter();
    try {
      if (!pipe.isReady(direction)) {
        pipe.advance();
      }
      if (pipe.isReady(direction) || !watch.sleeping()) {
        return pipe.isReady(direction);
      }
      if (quietNanos(System.nanoTime()) > SPIN_NANOS || !Spinner.maySpinLong()) {
        (direction == Direction.READ ? readers : writers).arm(watch);
        rest();
        return pipe.isReady(direction);
      }
    } finally {
      leave();
    }
    Thread.yield();
    return true;
  }

  /** Returns about how long ago a slot last came, went or was credited. */
  private long quietNanos(long now) {
    if (pipe.traffic() != trafficSeen) {
      trafficSeen = pipe.traffic();
      busyAtNanos = now;
    }
    return now - busyAtNanos;
  }

  /** Takes no lock while a caller is at work, who would stall if this thread then lost its core. */
  private void onTime(long number) {
    if (number != timerNumber) {
      return;
    }
    long now = System.nanoTime();
    if (touched && !readers.isArmed() && !writers.isArmed() && now - beatDueNanos < 0) {
      touched = false;
      timerDueNanos = now + GLANCE_NANOS;
      Future<?> _ = minder.later(GLANCE_NANOS, () -> onTime(number));
    } else {
      visit(number);
    }
  }

  private void visit(long byTimer) {
    lock();
    try {
      timer = byTimer == timerNumber ? null : timer;
      if (!destroyed) {
        tend();
      }
    } finally {
      leave();
    }
  }

  private void tend() {
    long now = System.nanoTime();
    pipe.advance();
    if (now - beatDueNanos >= 0) {
      beatDueNanos = now + Liveness.BEAT.toNanos();
      liveness.beat(pipe.messages()).ifPresent(pipe::fail);
      pipe.beat();
      pipe.advance();
    }

    if (isSpent()) {
      destroy();
    } else if (touched && !readers.isArmed() && !writers.isArmed()) {
      touched = false;
      resting = false;
      visitWithin(GLANCE_NANOS);
    } else {
      rest();
    }
  }

  private boolean isSpent() {
    return expiry != null
        && (expiry.expired()
            || pipe.hasFailed()
            || pipe.peerDrops()
            || (!kept && pipe.isSettled()));
  }

  /** Has the minder come when there is something to do, which no caller is looking for. */
  private void rest() {
    touched = false;
    resting = true;
    if (pipe.hasFailed()) {
      return;
    }
    long now = System.nanoTime();
    if (arm()) {
      visitWithin(beatDueNanos - now);
    } else {
      long nap = quietNanos(now) / NAPS_PER_SILENCE;
      visitWithin(Math.clamp(nap, SHORTEST_NAP_NANOS, LONGEST_NAP_NANOS));
    }
  }

  private boolean arm() {
    if (endpoint.descriptor() == Endpoint.NO_DESCRIPTOR) {
      return false;
    }
    try {
      // Arming takes in old events and says no if there were any, so it gets a second try.
      for (int tries = 0; tries < 2; tries++) {
        long messages = pipe.messages();
        boolean armed = endpoint.arm();
        pipe.advance();
        if (armed && messages == pipe.messages()) {
          if (pipe.isStuck()) {
            return false;
          }
          minder.watch(endpoint.descriptor(), onEvent);
          return true;
        }
      }
    } catch (IOException e) {
      pipe.fail(Text.reason(e));
    }
    return false;
  }

  private void visitWithin(long nanos) {
    long due = System.nanoTime() + nanos;
    if (timer == null || due - timerDueNanos < 0) {
      if (timer != null) {
        timer.cancel(false);
      }
      timerDueNanos = due;
      long number = timerNumber + 1;
      timerNumber = number;
      timer = minder.later(nanos, () -> onTime(number));
    }
  }

  /**
   * Ends the present link, or the keeping of the pipe.
   *
   * @param keepFor how long to keep the pipe for another link, if at all
   */
  void release(Optional<Duration> keepFor) {
    lock();
    try {
      if (!destroyed) {
        kept = keepFor.isPresent();
        expiry = Deadline.after(keepFor.orElse(BlockingLink.CLOSE_TIMEOUT));
        pipe.leave(kept);
        visitWithin(0);
      }
    } finally {
      leave();
    }
  }

  /** Takes a kept pipe for a new link, if both ends are done with the last. */
  boolean renew() {
    lock();
    try {
      if (destroyed || !kept || !pipe.renew()) {
        return false;
      }
      kept = false;
      expiry = null;
      return true;
    } finally {
      leave();
    }
  }

  /** Destroys a kept pipe whose last bytes have arrived, and tells whether it did. */
  boolean dropIfKept() {
    lock();
    try {
      if (destroyed || !kept || !pipe.isSettled()) {
        return false;
      }
      pipe.leave(false);
      destroy();
      return true;
    } finally {
      leave();
    }
  }

  boolean isDestroyed() {
    return destroyed;
  }

  void destroy() {
    lock();
    try {
      if (!destroyed) {
        destroyed = true;
        pipe.fail("the fabric has been closed");
        if (timer != null) {
          timer.cancel(false);
        }
        minder.forget(endpoint.descriptor());
        endpoint.close();
        slots.free(!pipe.allArrived());
        onDestroy.accept(this);
      }
    } finally {
      leave();
    }
  }
}
