package io.weft.runtime.delivery;

import static io.weft.support.link.BlockingLink.CLOSE_TIMEOUT;

import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.peer.ControlReconnector;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.Signal.Ack.State;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.ClosingLink;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Closes one connection so that the written bytes arrive, or the writer learns of the loss.
 *
 * <p>The link stays open until the peer has acknowledged the bytes, either in a layer's own
 * protocol or by a {@link Signal.Ack} from its {@link Acknowledger}. Components need no code for
 * this. Once the link is released, the tracker refers to no component.
 */
public final class DeliveryTracker {
  /** A peer that is reading acknowledges the end without being asked. */
  private static final Duration FIRST_REQUEST = Duration.ofMillis(2);

  private static final Duration LATER_REQUESTS = Duration.ofSeconds(1);

  /** After this much silence the control channel may be what is broken. */
  private static final Duration CONTROL_SILENCE = Duration.ofSeconds(10);

  final CompletableFuture<Boolean> result = new CompletableFuture<>();

  public final Acknowledger acknowledger;
  private final ControlReconnector control;
  private final NodeDeliveries deliveries;
  private final Clock clock;
  private final long id;
  private final boolean initiator;
  private final BlockingLink link;
  private final String label;
  private final Duration pathTimeout;
  private final AtomicBoolean begun = new AtomicBoolean();
  private final AtomicBoolean decided = new AtomicBoolean();
  private final AtomicBoolean reconnecting = new AtomicBoolean();

  private volatile Signal.Ack latest;
  private volatile Deadline controlSuspect = Deadline.NONE;
  private volatile @Nullable String peerGone;
  private volatile @Nullable ClosingLink closing;
  private volatile @Nullable Thread waiter;

  /** Set while the link is closing with no {@link #waiter}, so that no thread is inside it. */
  private volatile @Nullable ClosingLink unattended;

  private volatile boolean socketSemantics;
  private volatile boolean exiting;

  /** Whether the application knows that bytes may be lost: it aborted, or a write threw. */
  private volatile boolean reported;

  /** Whether the application has asked for the result. */
  private volatile boolean observed;

  private volatile @Nullable String loss;

  /**
   * @param pathTimeout how long a layer of the stack waits for a new path, or zero
   */
  public DeliveryTracker(
      Acknowledger acknowledger,
      NodeDeliveries deliveries,
      Clock clock,
      String label,
      Duration pathTimeout) {
    this.acknowledger = acknowledger;
    this.control = acknowledger.control;
    this.id = acknowledger.id;
    this.initiator = acknowledger.initiator;
    this.link = acknowledger.link;
    this.deliveries = deliveries;
    this.clock = clock;
    this.label = label;
    this.pathTimeout = pathTimeout;
    this.latest = new Signal.Ack(id, !initiator, 0, State.RECEIVING);
  }

  public void useSocketSemantics() {
    socketSemantics = true;
  }

  public boolean hasSocketSemantics() {
    return socketSemantics;
  }

  /**
   * Returns whether calls fail only because of the exit, which tells the application of no loss.
   */
  public boolean isExiting() {
    return exiting;
  }

  /** Records that the application has been told that the connection is broken. */
  public void markReported() {
    reported = true;
    deliveries.markReported(this);
  }

  public CompletableFuture<Boolean> observe() {
    // A socket waits here for SO_LINGER, and has no way to pass on the result.
    if (!socketSemantics) {
      observed = true;
      deliveries.markReported(this);
    }
    return result.copy();
  }

  /** Returns whether the connection ended because its path or its peer failed. */
  public boolean pathFailed() {
    if (latest.state() == State.CLOSED || control.hasLeft()) {
      return false;
    }
    // A reset overtakes its acknowledgement, so a peer that is still there is taken to have sent
    // it.
    return closing != null ? loss != null : !control.connected();
  }

  /** Returns what was lost and why, unless nothing was or the application has been told. */
  @Nullable String loss() {
    return reported ? null : loss;
  }

  /**
   * Returns whether bytes or the end of the stream could still be lost without the application
   * knowing.
   */
  boolean mustBeAwaited() {
    ClosingLink output = closing;
    return !reported
        && (output == null || output.written() > (socketSemantics ? latest.bytes() : 0));
  }

  /** Takes the peer's acknowledgement, on the thread that reads signals. */
  public void acknowledged(Signal.Ack ack) {
    record(ack);
    ClosingLink output = unattended;
    if (output != null) {
      tryDecide(output, true, false);
    }
  }

  private synchronized void record(Signal.Ack ack) {
    // The peer's threads may send them out of order.
    State state = latest.state() == State.RECEIVING ? ack.state() : latest.state();
    latest = new Signal.Ack(id, !initiator, Math.max(ack.bytes(), latest.bytes()), state);
    controlSuspect = Deadline.NONE;
    if (state == State.CLOSED && !socketSemantics) {
      link.refuseWrites("the peer has closed the connection");
    }
    LockSupport.unpark(waiter);
  }

  /** Sends the rest and the clean end. It returns at once. */
  public void close() {
    begin(link.beginClose(null), true);
  }

  /**
   * Sends the rest because the process is exiting. A stream that the application has not ended then
   * breaks.
   */
  void closeAtExit(String reason) {
    exiting = true;
    ClosingLink output = link.beginClose(reason);
    begin(output, (socketSemantics || output.isShutDown()) && !output.isCutShort());
  }

  /** Waits for the result and prints a loss, where nothing at exit will. */
  public void awaitAndReport() {
    String lost = result.join() ? null : loss();
    if (lost != null) {
      System.err.println("weft: " + lost);
    }
  }

  public void abort() {
    markReported();
    link.close();
  }

  private void begin(ClosingLink output, boolean withEnd) {
    if (begun.getAndSet(true)) {
      return;
    }
    closing = output;
    if (withEnd && output.isCutShort()) {
      abort(); // The write that was cut short has thrown, or will.
      return;
    }
    boolean confirmed = output.advance(withEnd);
    acknowledger.stop(State.CLOSED);
    if (tryDecide(output, withEnd, confirmed)) {
      return;
    }
    if (withEnd && acknowledger.isInBand() && link.inputEnded()) {
      // A peer that has ended its output is likely to read this end, and to acknowledge it unasked.
      unattended = output;
      deliveries.runShortly(() -> startWaiter(output, true));
    } else {
      startWaiter(output, withEnd);
    }
  }

  private void startWaiter(ClosingLink output, boolean withEnd) {
    unattended = null;
    if (!decided.get()) {
      // A closing node waits for this thread's decision.
      Runnable wait = () -> await(output, withEnd);
      waiter = Threads.startVirtual("weft-deliver", () -> Threads.retryIfOutOfMemory(wait));
    }
  }

  /** Records the result at once, because the application or the runtime is closing the link. */
  public void end(String reason) {
    if (decided.get()) {
      return;
    }
    unattended = null;
    ClosingLink output = link.beginClose(reason);
    acknowledger.stop(reported ? State.CLOSED : State.BROKEN);
    boolean arrived = reported || latest.bytes() >= output.written() || output.advance(false);
    decide(false, arrived ? null : describe(reason));
  }

  private void await(ClosingLink output, boolean withEnd) {
    Deadline request = Deadline.after(FIRST_REQUEST);
    long progress = latest.bytes();
    long progressNanos = clock.nanos();
    for (long pollNanos = Acknowledger.FIRST_POLL_NANOS;
        !decided.get();
        pollNanos = Acknowledger.nextPollNanos(pollNanos)) {
      LockSupport.parkNanos(pollNanos);
      if (tryDecide(output, withEnd, output.advance(withEnd))) {
        return;
      }
      if (latest.bytes() > progress && progress < output.written()) {
        progress = latest.bytes();
        progressNanos = clock.nanos();
      }
      Duration timeout = timeout(output);
      if (clock.nanos() - progressNanos > timeout.toNanos()) {
        String broken = output.failure();
        giveUp(
            output,
            broken != null
                ? broken
                : "the peer made no progress for " + timeout.toSeconds() + " s");
      } else if (ExitTasks.deadline().expired()) {
        giveUp(output, "a signal ended the process");
      } else if (request.expired()) {
        request = Deadline.after(LATER_REQUESTS);
        requestAck(output);
      }
    }
  }

  /** A layer that moves fails by itself after its path timeout, so that much time is added. */
  private Duration timeout(ClosingLink output) {
    if (output.failure() == null) {
      return CLOSE_TIMEOUT.plus(pathTimeout);
    }
    return pathTimeout.isPositive() && pathTimeout.compareTo(CLOSE_TIMEOUT) < 0
        ? pathTimeout
        : CLOSE_TIMEOUT;
  }

  private void requestAck(ClosingLink output) {
    controlSuspect = controlSuspect.atMost(CONTROL_SILENCE);
    Signal request = new Signal.Closing(id, initiator, output.written());
    acknowledger.send(request);
    if ((!control.connected() || controlSuspect.expired()) && !reconnecting.getAndSet(true)) {
      Threads.startVirtual("weft-reconnect", () -> reconnect(request));
    }
  }

  private void reconnect(Signal request) {
    try {
      control.reconnect(ControlReconnector.rejoinTime(pathTimeout));
      acknowledger.send(request);
    } catch (IOException e) {
      if (e instanceof SetupException refusal && refusal.kind == SetupException.Kind.GONE) {
        peerGone = refusal.reason();
      }
    } finally {
      reconnecting.set(false);
    }
  }

  /**
   * Records the result and returns true, if the link or the peer's acknowledgement determines it.
   */
  private boolean tryDecide(ClosingLink output, boolean withEnd, boolean confirmed) {
    // In this order, because a control channel passes on its last signals before it closes.
    String gone = output.failure() != null && !control.connected() ? output.failure() : peerGone;
    Signal.Ack ack = latest;
    boolean more = gone == null && ack.state() == State.RECEIVING;
    if (confirmed || (ack.bytes() >= output.written() && !(more && withEnd))) {
      decide(true, null);
    } else if (more) {
      return false;
    } else if (ack.state() == State.CLOSED || control.hasLeft()) {
      decide(false, socketSemantics ? null : describe("the peer closed the connection first"));
    } else {
      giveUp(output, gone != null ? gone : "the connection broke");
    }
    return true;
  }

  private void giveUp(ClosingLink output, String cause) {
    decide(false, latest.bytes() >= output.written() ? null : describe(cause));
  }

  private String describe(String cause) {
    return label + " did not deliver all that was written: " + cause;
  }

  private void decide(boolean delivered, @Nullable String lost) {
    if (decided.getAndSet(true)) {
      return;
    }
    loss = lost;
    if (lost != null) {
      deliveries.keepUndelivered(this);
      if (reported || observed) {
        deliveries.markReported(this);
      }
    }
    try {
      link.release();
    } finally {
      result.complete(delivered);
    }
  }
}
