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
import org.jspecify.annotations.Nullable;

/**
 * One connection on a fabric: a {@link SlotStream} with its waiting threads and its lifetime.
 * Successive links can reuse it. The lock of its {@link WorkerPoller} guards it.
 */
final class FabricConnection implements Endpoint.Arrivals {
  /**
   * How long a platform thread keeps polling after the last slot. Waking it takes two thread
   * hand-offs, during which the peer would go to sleep too, and a library moves bulk data only
   * while both ends poll.
   */
  private static final long SPIN_NANOS = 500_000;

  final Slots slots;
  final Via via;
  final Fabric.Port port;
  final Endpoint endpoint;
  final PeerLiveness liveness = new PeerLiveness();

  /** Whether the poller has it in its list of touched connections. */
  boolean touched;

  private final WorkerPoller poller;
  private final SlotStream stream;
  private final WakeupSlot readers = new WakeupSlot();
  private final WakeupSlot writers = new WakeupSlot();
  private final IdleClock idle = new IdleClock();
  private long trafficReported;
  private boolean connected;

  /** When to destroy the connection. Null while a link uses it. */
  private @Nullable Deadline expiry;

  private boolean kept;
  private boolean revoked;
  private volatile boolean destroyed;

  FabricConnection(WorkerPoller poller, FabricWorker worker, Slots slots, Via via)
      throws IOException {
    this.poller = poller;
    this.port = poller.port;
    this.slots = slots;
    this.via = via;
    this.endpoint = worker.open(slots, this);
    this.stream = new SlotStream(endpoint, slots, poller::poll);
  }

  void connect(byte[] peersAddress) throws IOException {
    poller.lock();
    try {
      checkNotDestroyed();
      endpoint.connect(peersAddress);
      connected = true;
      poller.onCall(this);
    } finally {
      leave();
    }
  }

  /** Takes the lock for a caller, who must {@link #leave} unless this throws. */
  SlotStream enter() throws IOException {
    poller.lock();
    if (destroyed && !revoked) {
      leave();
      checkNotDestroyed();
    }
    poller.onCall(this);
    return stream;
  }

  private void checkNotDestroyed() throws IOException {
    if (destroyed) {
      throw new IOException("the fabric has been closed");
    }
  }

  void leave() {
    poller.unlock();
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
      if (idle.idleNanos(stream.traffic(), System.nanoTime()) > SPIN_NANOS
          || !Spinner.maySpinLong()) {
        sleepers(direction).arm(watch);
        poller.handOverPolling();
        return stream.isReady(direction);
      }
    } finally {
      leave();
    }
    Thread.yield();
    return true;
  }

  /** As {@link io.weft.internal.buffer.BorrowingLink#isBorrowing}. */
  boolean isBorrowing() {
    poller.lock();
    try {
      if (!destroyed && stream.isBorrowing()) {
        poller.onCall(this);
        stream.advance();
        if (stream.hasFailed() || stream.peerDrops()) {
          revoke();
        }
      }
      return !destroyed && stream.isBorrowing();
    } finally {
      leave();
    }
  }

  /** Closes the endpoint while it has a writer's buffer. What has arrived can still be read. */
  void revoke() {
    poller.lock();
    try {
      if (!destroyed && stream.isBorrowing()) {
        revoked = true;
        stream.fail("a write was abandoned before the peer had taken it");
        stream.detach();
        destroy();
      }
    } finally {
      leave();
    }
  }

  private WakeupSlot sleepers(Direction direction) {
    return direction == Direction.READ ? readers : writers;
  }

  /** Any thread may ask, without the lock. */
  boolean hasSleeper() {
    return readers.isArmed() || writers.isArmed();
  }

  /** Returns where to wake a thread that sleeps for that direction and can now go on. */
  @Nullable WakeupSlot readySleeper(Direction direction) {
    WakeupSlot slot = sleepers(direction);
    return slot.isArmed() && stream.isReady(direction) ? slot : null;
  }

  @Override
  public void arrived(int slot, int length, int note) {
    poller.onEvent(this);
    try {
      stream.onMessage(slot, length, note);
    } catch (IOException e) {
      failed(e);
    }
  }

  @Override
  public void failed(IOException cause) {
    fail(Text.reason(cause));
  }

  void fail(String reason) {
    poller.onEvent(this);
    stream.fail(reason);
  }

  /** Acts on what has arrived, and returns the slots that have moved since the last call. */
  long answer() {
    if (connected) {
      stream.answerIfDue();
    }
    long before = trafficReported;
    trafficReported = stream.traffic();
    return trafficReported - before;
  }

  /** Repeats a send for which the endpoint had no room. */
  void retry() {
    stream.answer();
  }

  void heartbeat() {
    if (connected) {
      poller.touch(this);
      liveness.check(stream.messages()).ifPresent(stream::fail);
      stream.queueHeartbeat();
      stream.answer();
    }
  }

  /** Tells whether there is work that no descriptor signals. */
  boolean needsProgressThread() {
    return connected
        && !destroyed
        && (stream.isStuck() || (stream.awaitsSend() && writers.isArmed()) || isFinished());
  }

  boolean isFinished() {
    return expiry != null
        && (expiry.expired()
            || stream.hasFailed()
            || stream.peerDrops()
            || (!kept && stream.isCloseDelivered()));
  }

  /**
   * Ends the current link, or the time in the pool.
   *
   * @param keepFor how long to keep the connection for another link, if at all
   */
  void release(Optional<Duration> keepFor) {
    poller.lock();
    try {
      if (!destroyed) {
        kept = keepFor.isPresent();
        expiry = Deadline.after(keepFor.orElse(BlockingLink.CLOSE_TIMEOUT));
        poller.onCall(this);
        stream.closeLink(kept);
      }
    } finally {
      leave();
    }
  }

  /** Claims an idle connection for a new link, if both ends have closed the previous one. */
  boolean renew() {
    poller.lock();
    try {
      if (destroyed || !kept) {
        return false;
      }
      poller.onCall(this);
      if (!stream.renew()) {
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
    poller.lock();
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
    poller.lock();
    try {
      if (!destroyed) {
        destroyed = true;
        if (connected && port.sharesWorkers()) {
          stream.reset();
        }
        fail("the fabric has been closed");
        poller.remove(this);
      }
    } finally {
      leave();
    }
  }

  void freeSlots() {
    slots.free(!stream.allArrived());
  }
}
