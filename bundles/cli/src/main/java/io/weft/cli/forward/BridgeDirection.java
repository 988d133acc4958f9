package io.weft.cli.forward;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Copies one direction of a {@link Bridge} without blocking, and then passes on its clean end. */
final class BridgeDirection {
  /** What the direction waits for, or how it ended. */
  enum State {
    AWAITS_INPUT,
    AWAITS_ROOM,
    /** It has more to copy, after the other bridges have had their turn. */
    AWAITS_TURN,
    ENDED,
    READ_FAILED,
    WRITE_FAILED
  }

  private static final int BYTES_PER_TURN = BridgeBuffers.LARGE_BYTES;

  private final BridgeEnd from;
  private final BridgeEnd to;
  private final BridgeBuffers buffers;

  private State state = State.AWAITS_TURN;
  private @Nullable IOException failure;
  private @Nullable ByteBuffer unsent;
  private boolean inputEnded;
  private long writtenBytes;

  BridgeDirection(BridgeEnd from, BridgeEnd to, BridgeBuffers buffers) {
    this.from = from;
    this.to = to;
    this.buffers = buffers;
  }

  State state() {
    return state;
  }

  @Nullable IOException failure() {
    return failure;
  }

  long writtenBytes() {
    return writtenBytes;
  }

  /** Copies until it must wait, or has used its turn. It does nothing once it has ended. */
  void advance() {
    if (state == State.ENDED || failure != null) {
      return;
    }
    try {
      state = state == State.AWAITS_ROOM && !sendRest() ? State.AWAITS_ROOM : copy();
    } catch (IOException e) {
      failure = e;
      state = State.WRITE_FAILED;
      releaseBuffer();
    }
  }

  /** Throws only the failures of the destination. */
  private State copy() throws IOException {
    long turnEnd = writtenBytes + BYTES_PER_TURN;
    while (!inputEnded) {
      if (writtenBytes >= turnEnd) {
        return State.AWAITS_TURN;
      }
      ByteBuffer buffer = buffers.forRead();
      int count;
      try {
        count = from.tryRead(buffer);
      } catch (IOException e) {
        failure = e;
        return State.READ_FAILED;
      }
      if (count == 0) {
        return State.AWAITS_INPUT;
      }
      if (count < 0) {
        inputEnded = true;
        to.tryShutdownOutput();
      } else if (!write(buffer.flip())) {
        unsent = buffers.holdRest(buffer);
        return State.AWAITS_ROOM;
      }
      if (!to.tryFlush()) {
        return State.AWAITS_ROOM;
      }
      if (count > 0 && !from.wantsAnotherRead()) {
        return State.AWAITS_INPUT;
      }
    }
    return State.ENDED;
  }

  private boolean sendRest() throws IOException {
    if (unsent != null && !write(unsent)) {
      return false;
    }
    releaseBuffer();
    return to.tryFlush();
  }

  /** Returns whether the destination took all of the bytes. */
  private boolean write(ByteBuffer bytes) throws IOException {
    for (int count; bytes.hasRemaining() && (count = to.tryWrite(bytes)) > 0; ) {
      writtenBytes += count;
    }
    return !bytes.hasRemaining();
  }

  void releaseBuffer() {
    if (unsent != null) {
      buffers.release(unsent);
      unsent = null;
    }
  }
}
