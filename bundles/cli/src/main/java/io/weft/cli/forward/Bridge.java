package io.weft.cli.forward;

import io.weft.Poller;
import io.weft.cli.forward.BridgeDirection.State;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Copies bytes both ways between a local end and a remote end, on the thread of a {@link
 * BridgeLoop}. It passes a half-close on as a half-close, and a failure as a reset.
 */
final class Bridge {
  /** How long the response of an end that has stopped reading may go without progress. */
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(60);

  /** More than the kernel buffers for a socket, so a program that sends this much still runs. */
  private static final long MAX_BYTES_AFTER_STOP = 32 << 20;

  /** The kernel may need a moment to pass on what a closed program wrote. */
  private static final int IDLE_CHECKS_AFTER_STOP = 2;

  private final Side local;
  private final Side remote;
  private final BridgeDirection outgoing;
  private final BridgeDirection incoming;
  private final CompletableFuture<BridgeOutcome> outcome;

  private @Nullable IOException failure;
  private boolean draining;
  private boolean stopping;
  private long bytesAtStop;
  private int idleChecks;
  private boolean done;

  /** Null while the bridge may be idle for any time. */
  private @Nullable Duration stallTimeout;

  private Deadline stallDeadline = Deadline.NONE;
  private long bytesAtLastCheck;

  Bridge(
      BridgeEnd local,
      BridgeEnd remote,
      BridgeBuffers buffers,
      CompletableFuture<BridgeOutcome> outcome) {
    this.outgoing = new BridgeDirection(local, remote, buffers);
    this.incoming = new BridgeDirection(remote, local, buffers);
    this.local = new Side(local, outgoing, incoming);
    this.remote = new Side(remote, incoming, outgoing);
    this.outcome = outcome;
  }

  /** Registers both ends, and copies what has arrived. */
  void start(Poller<Side> poller) {
    try {
      local.key = local.end.register(poller, local);
      remote.key = remote.end.register(poller, remote);
    } catch (RuntimeException e) {
      abort(new IOException("cannot watch " + remote.end + ": " + Text.reason(e), e));
    }
    advance(true, true);
  }

  boolean isDone() {
    return done;
  }

  boolean awaitsTurn() {
    return !done
        && (outgoing.state() == State.AWAITS_TURN || incoming.state() == State.AWAITS_TURN);
  }

  void takeTurn() {
    advance(outgoing.state() == State.AWAITS_TURN, incoming.state() == State.AWAITS_TURN);
  }

  /** From now on, ends as soon as the local end has no more to send. */
  void drain(Duration timeout) {
    draining = true;
    limitStall(timeout);
    advance(false, false);
  }

  /**
   * Drains, but resets a local program that has not ended its output, which thereby learns of it.
   */
  void stop(Duration timeout) {
    stopping = true;
    bytesAtStop = outgoing.writtenBytes();
    drain(timeout);
  }

  private boolean programStillRuns() {
    advance(true, false);
    return switch (outgoing.state()) {
      case AWAITS_INPUT -> ++idleChecks >= IDLE_CHECKS_AFTER_STOP;
      case AWAITS_ROOM, AWAITS_TURN -> outgoing.writtenBytes() - bytesAtStop > MAX_BYTES_AFTER_STOP;
      case ENDED, READ_FAILED, WRITE_FAILED -> true;
    };
  }

  private void advance(boolean out, boolean in) {
    if (done) {
      return;
    }
    try {
      if (out) {
        advance(outgoing);
      }
      if (in && outgoing.state() != State.READ_FAILED) {
        advance(incoming);
      }
      settle();
    } catch (RuntimeException | OutOfMemoryError e) {
      abort(new IOException("cannot forward for " + remote.end + ": " + Text.reason(e), e));
    }
  }

  private void advance(BridgeDirection direction) {
    direction.advance();
    failure = failure != null ? failure : direction.failure();
  }

  private void settle() {
    State out = outgoing.state();
    State in = incoming.state();
    if (out == State.READ_FAILED || in == State.READ_FAILED) {
      end(false, false);
    } else if (isOver(out) && (isOver(in) || (draining && out == State.ENDED))) {
      end(in == State.ENDED, out == State.ENDED);
    } else {
      // A server may answer and close with the request half read. Its answer must still arrive.
      if (failure != null && stallTimeout == null) {
        limitStall(STALL_TIMEOUT);
      }
      local.updateInterest();
      remote.updateInterest();
    }
  }

  private static boolean isOver(State state) {
    return state == State.ENDED || state == State.WRITE_FAILED;
  }

  private void limitStall(Duration timeout) {
    stallTimeout = timeout;
    stallDeadline = Deadline.after(timeout);
  }

  /** Returns whether {@link #checkProgress} must be called from time to time. */
  boolean hasStallTimeout() {
    return !done && stallTimeout != null;
  }

  void checkProgress() {
    if (stallTimeout == null) {
      return;
    }
    if (stopping && programStillRuns()) {
      abort(new ForwardingStoppedException());
      return;
    }
    long bytes = outgoing.writtenBytes() + incoming.writtenBytes();
    if (bytes != bytesAtLastCheck) {
      bytesAtLastCheck = bytes;
      limitStall(stallTimeout);
    } else if (stallDeadline.expired()) {
      // All that an idle program wrote has been sent on, and the reset tells it of the end.
      abort(
          draining && outgoing.state() == State.AWAITS_INPUT
              ? new ForwardingStoppedException()
              : new SocketTimeoutException(
                  "%s made no progress for %s s".formatted(local.end, stallTimeout.toSeconds())));
    }
  }

  /** Resets both ends. An earlier failure is reported in place of {@code cause}. */
  void abort(IOException cause) {
    if (!done) {
      failure = failure != null ? failure : cause;
      end(false, false);
    }
  }

  private void end(boolean localCleanly, boolean remoteCleanly) {
    done = true;
    outgoing.releaseBuffer();
    incoming.releaseBuffer();
    var _ = local.close(localCleanly);
    // A peer that stops at the same time loses nothing of an idle program.
    boolean idle = outgoing.state() == State.AWAITS_INPUT;
    IOException first = stopping && idle ? new ForwardingStoppedException() : failure;
    boolean unanswered = incoming.state() == State.READ_FAILED && incoming.writtenBytes() == 0;
    var _ =
        remote
            .close(remoteCleanly)
            .thenAccept(
                delivered ->
                    outcome.complete(
                        new BridgeOutcome(
                            first != null || delivered ? first : undelivered(),
                            delivered,
                            unanswered)));
  }

  private IOException undelivered() {
    return new IOException(
        "the last bytes for %s were not delivered: it closed, or the path broke"
            .formatted(remote.end));
  }

  /** One end and its place in the poller. */
  final class Side {
    private final BridgeEnd end;
    private final BridgeDirection reader;
    private final BridgeDirection writer;
    private Poller.@Nullable Key key;
    private boolean reading = true;
    private boolean writing;

    private Side(BridgeEnd end, BridgeDirection reader, BridgeDirection writer) {
      this.end = end;
      this.reader = reader;
      this.writer = writer;
    }

    /** Serves a report of the poller, and returns the bridge. */
    Bridge ready(boolean readable, boolean writable) {
      boolean isLocal = equals(local);
      advance(isLocal ? readable : writable, isLocal ? writable : readable);
      return Bridge.this;
    }

    private void updateInterest() {
      boolean read = reader.state() == State.AWAITS_INPUT;
      boolean write = writer.state() == State.AWAITS_ROOM;
      if (key != null && (read != reading || write != writing)) {
        reading = read;
        writing = write;
        key.interest(read, write);
      }
    }

    private CompletableFuture<Boolean> close(boolean cleanly) {
      if (key != null) {
        key.cancel();
      }
      if (cleanly) {
        return end.finish();
      }
      end.abort();
      return CompletableFuture.completedFuture(false);
    }
  }
}
