package io.weft.support.fabric;

import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream in each direction over one {@link Endpoint}, with credit and an orderly end. Links
 * use it one after another: each begins when both ends have left the one before. One thread at a
 * time calls it.
 */
final class Pipe implements Endpoint.Arrivals {
  /** Credit is sent on its own once it is this much. Less than what makes a writer gather. */
  private static final int CREDIT_BATCH = Slots.COUNT / 4;

  private static final int NONE = -1;

  private final Endpoint endpoint;
  private final OutRing out;
  private final InRing in;
  private long readTold;
  private boolean newsOwed;
  private long messages;
  private @Nullable String failure;

  // Of the present link.
  private boolean endOwed;
  private boolean left;
  private int farewellOwed = NONE;
  private int peersFarewell = NONE;
  private long peersLastSlot;

  Pipe(Endpoint endpoint, Slots slots) {
    this.endpoint = endpoint;
    out = new OutRing(slots);
    in = new InRing(slots);
  }

  int read(ByteBuffer dst) throws IOException {
    if (!in.hasSlot()) {
      advance();
      if (!in.hasSlot()) {
        if (peerHasFinished()) {
          throw new IOException("the peer aborted the connection");
        }
        checkWhole();
        return 0;
      }
    }
    int count = in.take(dst);
    if (in.read() - readTold >= CREDIT_BATCH) {
      send();
    }
    return count;
  }

  int write(ByteBuffer src) throws IOException {
    if (out.inFlight() >= CREDIT_BATCH) {
      advance();
    }
    checkWritable();
    if (!out.hasRoom()) {
      return 0;
    }
    int count = out.fill(src);
    send();
    return count;
  }

  void end() {
    endOwed = true;
  }

  /** Tells whether only slots that wait for credit are left, which need no caller. */
  boolean flush() throws IOException {
    if (isFlushed()) {
      return true;
    }
    advance();
    if (!isFlushed()) {
      checkWritable();
    }
    return isFlushed();
  }

  private boolean isFlushed() {
    return !endOwed && out.allSent();
  }

  /** A peer that has left still acknowledges slots, but drops them. */
  boolean confirmed() throws IOException {
    advance();
    if (out.allArrived() && peersFarewell == NONE) {
      return true;
    }
    checkWritable();
    return false;
  }

  boolean isReady(Direction direction) {
    return failure != null
        || (direction == Direction.READ
            ? in.hasSlot() || peerHasFinished()
            : (out.hasRoom() && out.allSent()) || peersFarewell != NONE);
  }

  private boolean peerHasFinished() {
    return peersFarewell != NONE && in.arrived() == peersLastSlot;
  }

  private void checkWritable() throws IOException {
    if (peersFarewell != NONE) {
      throw new IOException("the peer has closed the connection");
    }
    checkWhole();
  }

  private void checkWhole() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  /** Polls and sends. A failure waits for those who come after the bytes that have arrived. */
  void advance() {
    if (failure == null) {
      try {
        in.restock(endpoint);
        endpoint.poll(this);
      } catch (IOException e) {
        fail(Text.reason(e));
      }
    }
    while (left && in.hasSlot()) {
      in.skip();
    }
    send();
  }

  private void send() {
    if (endOwed && out.hasRoom()) {
      endOwed = false;
      out.seal(Notes.END);
    }
    try {
      if (failure == null) {
        if (out.send(endpoint, in)) {
          readTold = in.read();
        }
        if (hasControlToSend()) {
          sendControl();
        }
      }
    } catch (IOException e) {
      fail(Text.reason(e));
    }
  }

  private boolean hasControlToSend() {
    return newsOwed || farewellOwed != NONE || in.read() - readTold >= CREDIT_BATCH;
  }

  private void sendControl() throws IOException {
    in.restock(endpoint);
    if (endpoint.send(Slots.CONTROL, 0, Notes.of(Notes.NEWS, in.arrived(), in.read()))) {
      newsOwed = false;
      readTold = in.read();
    }
    if (farewellOwed != NONE
        && out.allSent()
        && endpoint.send(Slots.CONTROL, 0, Notes.of(farewellOwed, out.sent(), in.read()))) {
      farewellOwed = NONE;
    }
  }

  @Override
  public void arrived(int slot, int length, int note) throws IOException {
    messages++;
    int kind = Notes.kind(note);
    boolean finished = peerHasFinished();
    out.credit(note);
    if (slot != Slots.CONTROL) {
      newsOwed |= in.land(slot, length, kind == Notes.END);
    } else if (kind == Notes.NEWS) {
      out.confirm(note);
    } else if (kind == Notes.LEAVE || kind == Notes.KEEP) {
      peersFarewell = kind;
      peersLastSlot = in.arrived() + Notes.countBeyond(note, in.arrived());
    }
    newsOwed |= !finished && peerHasFinished();
  }

  /** Tells whether something waits for room in the endpoint, of which no descriptor tells. */
  boolean isStuck() {
    return failure == null && (!out.allSent() || hasControlToSend());
  }

  /** Returns a number that grows when a slot comes, goes or is credited. */
  long traffic() {
    return in.arrived() + 2 * out.sent() - out.inFlight();
  }

  /** Returns how many messages have come. */
  long messages() {
    return messages;
  }

  void beat() {
    newsOwed = true;
  }

  void fail(String reason) {
    failure = failure == null ? reason : failure;
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** Closes the link, or takes back the offer to keep the pipe. What was written still goes. */
  void leave(boolean keep) {
    left = true;
    endOwed = false;
    out.sealIfBegun();
    farewellOwed = keep ? Notes.KEEP : Notes.LEAVE;
    advance();
  }

  boolean allArrived() {
    return out.allArrived();
  }

  /** Tells whether the peer has been told of the closing, and has all that was written. */
  boolean isSettled() {
    return farewellOwed == NONE && out.allArrived();
  }

  boolean peerDrops() {
    return peersFarewell == Notes.LEAVE;
  }

  /** Begins the next link, if both ends have left the last and kept the pipe. */
  boolean renew() {
    advance();
    if (failure != null
        || farewellOwed != NONE
        || peersFarewell != Notes.KEEP
        || in.read() != peersLastSlot) {
      return false;
    }
    left = false;
    peersFarewell = NONE;
    return true;
  }
}
