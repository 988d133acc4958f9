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
 * One connection on a fabric: a {@link SlotStream} with its lock, its waiting threads and its
 * native resources. Successive links can reuse it.
 *
 * <p>Fabric libraries move data only while they are polled, and heartbeats must continue. So
 * callers poll while they use the connection, and {@link ProgressThreads} takes over when they stop
 * or sleep.
 */
final class FabricConnection {
  /** How soon the progress thread takes over after the last call. */
  private static final long TAKEOVER_NANOS = 1_000_000;

  /**
   * How long a platform thread keeps polling after the last slot. Waking it takes two thread
   * hand-offs, during which the peer would go to sleep too, and a library moves bulk data only
   * while both ends poll.
   */
  private static final long SPIN_NANOS = 500_000;

  private static final long NO_TIMER = -1;

  // Without a descriptor, the polling interval is an eighth of the time since the last message.
  private static final long MIN_POLL_INTERVAL_NANOS = 50_000;
  private static final long MAX_POLL_INTERVAL_NANOS = 25_000_000;
  private static final int POLLS_PER_IDLE_TIME = 8;

  private static final int SPINS_FOR_LOCK = 256;

  final Slots slots;
  final Via via;
  final Endpoint endpoint;
  final PeerLiveness liveness = new PeerLiveness();

  private final ProgressThreads progress;
  private final Consumer<FabricConnection> onDestroy;
  private final ReentrantLock lock = new ReentrantLock();
  private final WakeupSlot readers = new WakeupSlot();
  private final WakeupSlot writers = new WakeupSlot();

  /** A single instance, so that the descriptor watcher does not queue it twice. */
  @SuppressWarnings("UnnecessaryLambda")
  private final Runnable onEvent = () -> poll(NO_TIMER);

  // Guarded by lock.
  private final SlotStream stream;
  private boolean handedOver;
  private @Nullable Future<?> timer;
  private long busyAtNanos;
  private long trafficSeen;

  // Also read by onTimer without the lock. A stale usedByCaller costs a poll, or 1 ms of delay.
  private boolean usedByCaller;
  private volatile long timerNumber;
  private volatile long timerDueNanos;
  private volatile long heartbeatDueNanos;

  /** When to destroy the connection. Null while a link uses it. */
  private @Nullable Deadline expiry;

  private boolean kept;
  private volatile boolean destroyed;

  FabricConnection(
      Slots slots,
      Via via,
      Endpoint endpoint,
      ProgressThreads progress,
      Consumer<FabricConnection> onDestroy) {
    this.progress = progress;
    this.onDestroy = onDestroy;
    this.slots = slots;
    this.via = via;
    this.endpoint = endpoint;
    this.stream = new SlotStream(endpoint, slots);
  }

  void connect(byte[] peersAddress) throws IOException {
    enter();
    try {
      endpoint.connect(peersAddress);
      heartbeatDueNanos = System.nanoTime() + PeerLiveness.HEARTBEAT_INTERVAL.toNanos();
      schedulePoll(TAKEOVER_NANOS);
    } finally {
      leave();
    }
  }

  /** Takes the lock for a caller, who must {@link #leave} unless this throws. */
  SlotStream enter() throws IOException {
    lock();
    if (destroyed) {
      lock.unlock();
      throw new IOException("the fabric has been closed");
    }
    usedByCaller = true;
    if (handedOver) {
      handedOver = false;
      schedulePoll(TAKEOVER_NANOS);
    }
    return stream;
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
    boolean wakeReader = readers.isArmed() && stream.isReady(Direction.READ);
    boolean wakeWriter = writers.isArmed() && stream.isReady(Direction.WRITE);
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
      if (!stream.isReady(direction)) {
        stream.advance();
      }
      if (stream.isReady(direction) || !watch.sleeping()) {
        return stream.isReady(direction);
      }
      if (idleNanos(System.nanoTime()) > SPIN_NANOS || !Spinner.maySpinLong()) {
        (direction == Direction.READ ? readers : writers).arm(watch);
        handOverPolling();
        return stream.isReady(direction);
      }
    } finally {
      leave();
    }
    Thread.yield();
    return true;
  }

  /** Returns about how long ago a slot was last received, sent or credited. */
  private long idleNanos(long now) {
    if (stream.traffic() != trafficSeen) {
      trafficSeen = stream.traffic();
      busyAtNanos = now;
    }
    return now - busyAtNanos;
  }

  /** Avoids the lock while a caller is active, which would stall if this thread were preempted. */
  private void onTimer(long number) {
    if (number != timerNumber) {
      return;
    }
    long now = System.nanoTime();
    if (usedByCaller && !readers.isArmed() && !writers.isArmed() && now - heartbeatDueNanos < 0) {
      usedByCaller = false;
      timerDueNanos = now + TAKEOVER_NANOS;
      Future<?> _ = progress.schedule(TAKEOVER_NANOS, () -> onTimer(number));
    } else {
      poll(number);
    }
  }

  private void poll(long byTimer) {
    lock();
    try {
      timer = byTimer == timerNumber ? null : timer;
      if (!destroyed) {
        pollLocked();
      }
    } finally {
      leave();
    }
  }

  private void pollLocked() {
    long now = System.nanoTime();
    stream.advance();
    if (now - heartbeatDueNanos >= 0) {
      heartbeatDueNanos = now + PeerLiveness.HEARTBEAT_INTERVAL.toNanos();
      liveness.check(stream.messages()).ifPresent(stream::fail);
      stream.queueHeartbeat();
      stream.advance();
    }

    if (isFinished()) {
      destroy();
    } else if (usedByCaller && !readers.isArmed() && !writers.isArmed()) {
      usedByCaller = false;
      handedOver = false;
      schedulePoll(TAKEOVER_NANOS);
    } else {
      handOverPolling();
    }
  }

  private boolean isFinished() {
    return expiry != null
        && (expiry.expired()
            || stream.hasFailed()
            || stream.peerDrops()
            || (!kept && stream.isCloseDelivered()));
  }

  /** Hands polling to the progress threads when no caller is polling. */
  private void handOverPolling() {
    usedByCaller = false;
    handedOver = true;
    if (stream.hasFailed()) {
      return;
    }
    long now = System.nanoTime();
    if (arm()) {
      schedulePoll(heartbeatDueNanos - now);
    } else {
      long interval = idleNanos(now) / POLLS_PER_IDLE_TIME;
      schedulePoll(Math.clamp(interval, MIN_POLL_INTERVAL_NANOS, MAX_POLL_INTERVAL_NANOS));
    }
  }

  private boolean arm() {
    if (endpoint.descriptor() == Endpoint.NO_DESCRIPTOR) {
      return false;
    }
    try {
      // Arming consumes old events and fails if there were any, so it is tried twice.
      for (int tries = 0; tries < 2; tries++) {
        long messages = stream.messages();
        boolean armed = endpoint.arm();
        stream.advance();
        if (armed && messages == stream.messages()) {
          if (stream.isStuck()) {
            return false;
          }
          progress.watch(endpoint.descriptor(), onEvent);
          return true;
        }
      }
    } catch (IOException e) {
      stream.fail(Text.reason(e));
    }
    return false;
  }

  private void schedulePoll(long nanos) {
    long due = System.nanoTime() + nanos;
    if (timer == null || due - timerDueNanos < 0) {
      if (timer != null) {
        timer.cancel(false);
      }
      timerDueNanos = due;
      long number = timerNumber + 1;
      timerNumber = number;
      timer = progress.schedule(nanos, () -> onTimer(number));
    }
  }

  /**
   * Ends the current link, or the time in the pool.
   *
   * @param keepFor how long to keep the connection for another link, if at all
   */
  void release(Optional<Duration> keepFor) {
    lock();
    try {
      if (!destroyed) {
        kept = keepFor.isPresent();
        expiry = Deadline.after(keepFor.orElse(BlockingLink.CLOSE_TIMEOUT));
        stream.closeLink(kept);
        schedulePoll(0);
      }
    } finally {
      leave();
    }
  }

  /** Claims an idle connection for a new link, if both ends have closed the previous one. */
  boolean renew() {
    lock();
    try {
      if (destroyed || !kept || !stream.renew()) {
        return false;
      }
      kept = false;
      expiry = null;
      return true;
    } finally {
      leave();
    }
  }

  /** Destroys an idle connection whose last bytes have arrived, and returns whether it did. */
  boolean dropIfKept() {
    lock();
    try {
      if (destroyed || !kept || !stream.isCloseDelivered()) {
        return false;
      }
      stream.closeLink(false);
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
        stream.fail("the fabric has been closed");
        if (timer != null) {
          timer.cancel(false);
        }
        progress.forget(endpoint.descriptor());
        endpoint.close();
        slots.free(!stream.allArrived());
        onDestroy.accept(this);
      }
    } finally {
      leave();
    }
  }
}
