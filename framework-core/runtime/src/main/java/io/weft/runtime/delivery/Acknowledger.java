package io.weft.runtime.delivery;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import io.weft.runtime.peer.ControlReconnector;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.Signal.Ack.State;
import io.weft.runtime.signal.SignalChannel;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Credential;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The receiving half of delivery: acknowledges a connection's received bytes with signals. Once the
 * peer closes, it reads the rest into memory, so that the acknowledgement does not wait for the
 * application. Nothing is sent under its lock.
 */
public final class Acknowledger {
  /**
   * More than the kernels, proxies and relays of a path buffer. Beyond it, the writer waits for
   * reads.
   */
  private static final long MAX_READ_AHEAD_BYTES = 32 << 20;

  /**
   * This many reads of a new or idle connection are acknowledged at once, since the process may die
   * before the next tick. A busy connection is acknowledged only once a second.
   */
  private static final int PROMPT_ACKS = 4;

  /** A peer that still waits repeats its request every second. */
  private static final Duration REQUEST_LIFETIME = Duration.ofSeconds(10);

  static final long FIRST_POLL_NANOS = 100_000;
  private static final long MAX_POLL_NANOS = 20_000_000;

  final ControlReconnector control;

  /** The shared link on which the connection was proposed. A control channel could overtake it. */
  private final @Nullable SignalChannel inBand;

  final long id;
  final boolean initiator;
  final BlockingLink link;
  private final FairShare memory;
  private final Credential peer;

  /** Whether the link has its own acknowledgements, so that none is sent here unless requested. */
  private final boolean onRequestOnly;

  /** Not synchronized: a lost update only changes when an acknowledgement is sent. */
  private int promptAcks;

  private volatile long peerWrote;
  private volatile Deadline requestExpires = Deadline.NONE;

  // Guarded by this.
  private State state = State.RECEIVING;
  private long bytes;
  private long bytesAtLastTick;
  private long reservedBytes;
  private boolean readingAhead;

  public Acknowledger(
      long id,
      boolean initiator,
      BlockingLink link,
      boolean onRequestOnly,
      ControlReconnector control,
      @Nullable SignalChannel inBand,
      Credential peer,
      FairShare memory) {
    this.control = control;
    this.inBand = inBand;
    this.id = id;
    this.initiator = initiator;
    this.link = link;
    this.memory = memory;
    this.peer = peer;
    this.onRequestOnly = onRequestOnly;
    this.promptAcks = onRequestOnly ? 0 : PROMPT_ACKS;
  }

  /** Returns the answer for a connection that this node no longer has. */
  public static Signal.Ack forUnknown(Signal.Closing request) {
    return new Signal.Ack(request.id(), !request.fromInitiator(), 0, State.CLOSED);
  }

  /** Is called with the result of each of the application's reads, and returns it. */
  public int afterRead(int count) {
    if (count < 0 || (promptAcks > 0 && count > 0)) {
      promptAcks--;
      update(State.RECEIVING, false);
    }
    return count;
  }

  /** Is called once a second. */
  public void tick() {
    if (!onRequestOnly) {
      update(State.RECEIVING, false);
    }
    synchronized (this) {
      if (bytes == bytesAtLastTick && !onRequestOnly) {
        promptAcks = PROMPT_ACKS;
      }
      bytesAtLastTick = bytes;
      releaseUnusedMemory();
    }
  }

  /** Sends the final count, since this end will receive no more. */
  void stop(State why) {
    update(why, false);
    synchronized (this) {
      releaseUnusedMemory();
    }
  }

  /** Answers {@link Signal.Closing}, on the control channel's thread. */
  public void peerIsClosing(long written) {
    peerWrote = written;
    requestExpires = Deadline.after(REQUEST_LIFETIME);
    if (update(State.RECEIVING, true) == State.RECEIVING && beginReadingAhead()) {
      Threads.startVirtual("weft-read-ahead", this::readAhead);
    }
  }

  /** Sends the count if it has changed or was asked for, and returns the state. */
  private State update(State next, boolean requested) {
    Signal.Ack ack;
    synchronized (this) {
      boolean changed = false;
      // While the link is being closed its input is discarded, and counts only through stop().
      if (state == State.RECEIVING && (next != State.RECEIVING || link.isOpen())) {
        state = link.inputEnded() ? State.ENDED : next;
        long received = link.received();
        changed = received > bytes || state != State.RECEIVING;
        bytes = Math.max(bytes, received);
      }
      if (!requested && (!changed || onRequestOnly)) {
        return state;
      }
      ack = new Signal.Ack(id, initiator, bytes, state);
    }
    send(ack);
    return ack.state();
  }

  boolean isInBand() {
    return inBand != null;
  }

  /** Sends a signal about this connection if that is possible now. */
  void send(Signal signal) {
    if (inBand != null) {
      inBand.trySend(signal);
    } else {
      control.sendIfConnected(signal);
    }
  }

  private synchronized boolean beginReadingAhead() {
    boolean first = !readingAhead;
    readingAhead = true;
    return first;
  }

  private void readAhead() {
    try {
      long pollNanos = FIRST_POLL_NANOS;
      boolean complete = false;
      while (!link.inputEnded() && link.isOpen() && !requestExpires.expired()) {
        long before = link.received();
        link.readAhead(reserveMemory());
        if (!complete && link.received() >= peerWrote) {
          complete = true; // A peer that is exiting sends no end.
          update(State.RECEIVING, false);
        }
        pollNanos = link.received() > before ? FIRST_POLL_NANOS : nextPollNanos(pollNanos);
        LockSupport.parkNanos(link.inputEnded() ? 0 : pollNanos);
      }
      update(State.RECEIVING, false);
    } catch (IOException theApplicationsReadThrowsItToo) {
      if (link.isOpen()) {
        update(State.BROKEN, false);
      }
    } finally {
      synchronized (this) {
        readingAhead = false;
        releaseUnusedMemory();
      }
    }
  }

  /** Returns how many bytes may be buffered, plus one so that the end of the stream can be read. */
  private synchronized long reserveMemory() {
    long missing = Math.clamp(peerWrote - link.received(), 0, MAX_READ_AHEAD_BYTES);
    long wanted = Math.min(link.bytesAhead() + missing, MAX_READ_AHEAD_BYTES);
    long more = Math.min(wanted - reservedBytes, memory.available(peer.originId()));
    if (more > 0 && memory.tryTake(peer.originId(), more)) {
      reservedBytes += more;
    }
    return reservedBytes + 1;
  }

  private void releaseUnusedMemory() {
    if (!readingAhead && reservedBytes > 0) {
      long unused = link.isOpen() ? Math.max(0, reservedBytes - link.bytesAhead()) : reservedBytes;
      memory.release(peer.originId(), unused);
      reservedBytes -= unused;
    }
  }

  static long nextPollNanos(long napNanos) {
    return Math.min(2 * napNanos, MAX_POLL_NANOS);
  }
}
