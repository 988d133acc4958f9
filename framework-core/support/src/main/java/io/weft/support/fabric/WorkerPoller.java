package io.weft.support.fabric;

import io.weft.internal.buffer.WakeupSlot;
import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A {@link FabricWorker} with its connections, the one lock of them all, and the choice of the
 * thread that polls it.
 *
 * <p>Fabric libraries move data only while they are polled, and heartbeats must continue. So
 * callers poll while they use a connection, and {@link ProgressThreads} takes over when they stop
 * or sleep. Whoever polls does so for all connections of the worker.
 */
final class WorkerPoller {
  /** How soon the progress thread takes over after the last call. */
  private static final long TAKEOVER_NANOS = 1_000_000;

  private static final long NO_TIMER = -1;

  private static final int SPINS_FOR_LOCK = 256;

  final Fabric.Port port;
  final long pinnedBytes;

  private final FabricWorker worker;
  private final ProgressThreads progress;
  private final ReentrantLock lock = new ReentrantLock();

  /** A single instance, so that the descriptor watcher does not queue it twice. */
  @SuppressWarnings("UnnecessaryLambda")
  private final Runnable onEvent = () -> pollInBackground(NO_TIMER);

  // Changed under the lock, and read by the manager without it.
  private final Set<FabricConnection> connections = ConcurrentHashMap.newKeySet();
  private volatile long ringBytes;
  private volatile boolean failed;
  private volatile boolean closed;

  // Guarded by lock.
  private final IdleClock idle = new IdleClock();

  /** The connections that have had a message or a failure since the lock was taken. */
  private final List<FabricConnection> touched = new ArrayList<>();

  /** The connections that have a send to retry, or are to be destroyed. */
  private final Set<FabricConnection> pending = new LinkedHashSet<>();

  /** Destroyed connections whose slots the library still uses. */
  private final List<FabricConnection> draining = new ArrayList<>();

  private long events;
  private long traffic;
  private boolean handedOver = true;
  private @Nullable Future<?> timer;

  // Also read by onTimer without the lock. A stale caller costs a poll, or 1 ms of delay.
  private @Nullable FabricConnection caller;
  private volatile boolean hasPending;
  private volatile long timerNumber;
  private volatile long timerDueNanos;
  private volatile long heartbeatDueNanos;

  WorkerPoller(Fabric.Port port, ProgressThreads progress) throws IOException {
    this.port = port;
    this.progress = progress;
    pinnedBytes = port.pinnedBytes();
    worker = port.openWorker();
    progress.countWorkers(1);
    heartbeatDueNanos = System.nanoTime() + PeerLiveness.HEARTBEAT_INTERVAL.toNanos();
  }

  /** Makes a connection, unless the worker has been closed with its last one. */
  Optional<FabricConnection> open(int bytes, Via via) throws IOException {
    lock();
    try {
      if (closed) {
        return Optional.empty();
      }
      Slots slots = new Slots(bytes);
      FabricConnection connection;
      try {
        connection = new FabricConnection(this, worker, slots, via);
      } catch (IOException | RuntimeException | LinkageError e) {
        slots.free(false);
        throw e;
      }
      connections.add(connection);
      addRingBytes(2L * bytes);
      return Optional.of(connection);
    } finally {
      if (!closed && connections.isEmpty()) {
        close();
      }
      unlock();
    }
  }

  Set<FabricConnection> connections() {
    return connections;
  }

  long ringBytes() {
    return ringBytes;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
  private void addRingBytes(long bytes) {
    ringBytes += bytes;
  }

  boolean isClosed() {
    return closed;
  }

  boolean isRetired() {
    return failed || worker.isRetired();
  }

  /** Another thread holds the lock for a poll or a copy, which is shorter than parking. */
  void lock() {
    for (int spins = 0; !lock.tryLock(); spins++) {
      if (spins == SPINS_FOR_LOCK) {
        lock.lock();
        return;
      }
      Thread.onSpinWait();
    }
  }

  void awaitUnlocked() {
    lock();
    unlock();
  }

  /** Answers what the polls found, releases the lock, and wakes those who can go on. */
  void unlock() {
    List<WakeupSlot> waking = null;
    if (lock.getHoldCount() == 1) {
      try {
        answer();
        for (int i = 0; i < touched.size(); i++) {
          FabricConnection connection = touched.get(i);
          connection.touched = false;
          waking = add(waking, connection.readySleeper(Direction.READ));
          waking = add(waking, connection.readySleeper(Direction.WRITE));
        }
        touched.clear();
      } finally {
        lock.unlock();
      }
    } else {
      lock.unlock();
    }
    if (waking != null) {
      waking.forEach(WakeupSlot::ring);
    }
  }

  private static @Nullable List<WakeupSlot> add(
      @Nullable List<WakeupSlot> slots, @Nullable WakeupSlot slot) {
    if (slot == null) {
      return slots;
    }
    List<WakeupSlot> more = slots == null ? new ArrayList<>() : slots;
    more.add(slot);
    return more;
  }

  /** Has the connections that were touched send their acknowledgements and credit. */
  private void answer() {
    for (int i = 0; i < touched.size(); i++) {
      FabricConnection connection = touched.get(i);
      traffic += connection.answer();
      if (connection.needsProgressThread() && pending.add(connection)) {
        hasPending = true;
        schedulePoll(connection.isFinished() ? 0 : TAKEOVER_NANOS);
      }
    }
  }

  /** Notes that a connection's state may have changed under this hold of the lock. */
  void touch(FabricConnection connection) {
    if (!connection.touched) {
      connection.touched = true;
      touched.add(connection);
    }
  }

  /** Notes a message or a failure. */
  void onEvent(FabricConnection connection) {
    events++;
    touch(connection);
  }

  /** Notes that a caller uses a connection, and will poll. */
  void onCall(FabricConnection connection) {
    touch(connection);
    if (caller != connection) {
      caller = connection;
    }
    if (handedOver) {
      handedOver = false;
      schedulePoll(TAKEOVER_NANOS);
    }
  }

  void poll() {
    if (!failed && !closed) {
      try {
        worker.poll();
      } catch (IOException e) {
        fail(e);
      }
    }
  }

  private void fail(IOException cause) {
    failed = true;
    connections.forEach(connection -> connection.fail(Text.reason(cause)));
  }

  /** Avoids the lock while a caller is active, which would stall if this thread were preempted. */
  private void onTimer(long number) {
    if (number != timerNumber) {
      return;
    }
    long now = System.nanoTime();
    if (callerPolls() && !hasPending && now - heartbeatDueNanos < 0) {
      caller = null;
      timerDueNanos = now + TAKEOVER_NANOS;
      Future<?> _ = progress.schedule(TAKEOVER_NANOS, () -> onTimer(number));
    } else {
      pollInBackground(number);
    }
  }

  /** A caller whose other direction sleeps may be only writing, which does not always poll. */
  private boolean callerPolls() {
    FabricConnection last = caller;
    return last != null && !last.hasSleeper();
  }

  private void pollInBackground(long byTimer) {
    lock();
    try {
      timer = byTimer == timerNumber ? null : timer;
      if (!closed) {
        pollLocked();
      }
    } finally {
      unlock();
    }
  }

  private void pollLocked() {
    poll();
    long now = System.nanoTime();
    if (now - heartbeatDueNanos >= 0) {
      heartbeatDueNanos = now + PeerLiveness.HEARTBEAT_INTERVAL.toNanos();
      connections.forEach(FabricConnection::heartbeat);
    }
    answer();
    if (hasPending) {
      servePending();
    }
    if (closed) {
      return;
    }
    freeDrained();
    // Arming for sleepers that get no messages would wake this thread for each of the caller's.
    if (callerPolls() && !wakesSleeper()) {
      caller = null;
      handedOver = false;
      schedulePoll(TAKEOVER_NANOS);
    } else {
      handOverPolling();
    }
  }

  private void servePending() {
    for (FabricConnection connection : List.copyOf(pending)) {
      touch(connection);
      connection.retry();
      if (connection.isFinished()) {
        connection.destroy();
      }
    }
    pending.removeIf(connection -> !connection.needsProgressThread());
    hasPending = !pending.isEmpty();
  }

  private boolean wakesSleeper() {
    for (FabricConnection connection : touched) {
      if (connection.readySleeper(Direction.READ) != null
          || connection.readySleeper(Direction.WRITE) != null) {
        return true;
      }
    }
    return false;
  }

  /** Hands polling to the progress threads when no caller is polling. */
  void handOverPolling() {
    caller = null;
    handedOver = true;
    long now = System.nanoTime();
    if (failed || arm()) {
      schedulePoll(heartbeatDueNanos - now);
    } else {
      schedulePoll(progress.pollIntervalNanos(idle.idleNanos(traffic, now)));
    }
  }

  /** Watches the descriptor if it can, and tells whether that shows all the work. */
  private boolean arm() {
    if (worker.descriptor() == FabricWorker.NO_DESCRIPTOR) {
      return false;
    }
    try {
      // Arming consumes old events and fails if there were any, so it is tried twice.
      for (int tries = 0; tries < 2; tries++) {
        long before = events;
        boolean armed = worker.arm();
        poll();
        answer();
        if (armed && before == events) {
          progress.watch(worker.descriptor(), onEvent);
          return !hasPending;
        }
      }
    } catch (IOException e) {
      fail(e);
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

  /** Closes a connection's endpoint, and the worker with its last one. */
  void remove(FabricConnection connection) {
    connections.remove(connection);
    boolean last = connections.isEmpty();
    if (last) {
      progress.forget(worker.descriptor());
    }
    connection.endpoint.close();
    draining.add(connection);
    if (last) {
      close();
    } else {
      freeDrained();
    }
  }

  private void freeDrained() {
    for (var each = draining.iterator(); each.hasNext(); ) {
      FabricConnection connection = each.next();
      if (closed || !connection.endpoint.usesSlots()) {
        each.remove();
        connection.freeSlots();
        addRingBytes(-2L * connection.slots.ringBytes());
      }
    }
  }

  private void close() {
    if (timer != null) {
      timer.cancel(false);
    }
    worker.close();
    progress.countWorkers(-1);
    closed = true;
    freeDrained();
  }
}
