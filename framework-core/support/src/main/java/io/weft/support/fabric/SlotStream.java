package io.weft.support.fabric;

import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A full-duplex byte stream over one {@link Endpoint}, with credit-based flow control and an
 * orderly close. Links use it in succession: each begins when both ends have closed the previous
 * one. It is not thread-safe.
 */
final class SlotStream {
  /** Credit for this many slots gets a message of its own, before the writer starts to coalesce. */
  private static final int CREDIT_BATCH = Slots.COUNT / 4;

  private static final int NONE = -1;

  private final SlotTransport endpoint;
  private final Runnable poll;
  private final SendRing out;
  private final ReceiveRing in;
  private long creditSent;
  private boolean ackDue;
  private long messages;
  private long messagesAnswered;
  private @Nullable String failure;

  // The state of the current link.
  private boolean endDue;
  private boolean closed;
  private int closeDue = NONE;
  private int closeSent = NONE;
  private int peersClose = NONE;
  private long peersLastSlot;

  /**
   * Creates the stream of an endpoint.
   *
   * @param poll polls the endpoint's worker, which leads to {@link #onMessage} and {@link #fail}
   */
  SlotStream(SlotTransport endpoint, Slots slots, Runnable poll) {
    this.poll = poll;
    this.endpoint = endpoint;
    out = new SendRing(slots);
    in = new ReceiveRing(slots);
  }

  int read(ByteBuffer dst) throws IOException {
    if (!in.hasSlot()) {
      advance();
      if (!in.hasSlot()) {
        if (peerHasFinished()) {
          throw new IOException("the peer aborted the connection");
        }
        checkNotFailed();
        return 0;
      }
    }
    int count = in.take(dst);
    if (in.read() - creditSent >= CREDIT_BATCH) {
      send();
    }
    return count;
  }

  int write(ByteBuffer src) throws IOException {
    return pollForRoom() ? fill(src) : 0;
  }

  boolean pollForRoom() throws IOException {
    if (out.inFlight() >= CREDIT_BATCH || out.isBorrowing()) {
      advance();
    }
    checkWritable();
    return out.hasRoom();
  }

  /** Copies into the ring, which must have room. */
  int fill(ByteBuffer src) {
    int count = out.fill(src);
    send();
    return count;
  }

  /**
   * As {@link #fill}, but sends from the memory of {@code src}, whose next byte is at that address.
   */
  int borrow(ByteBuffer src, long address) {
    if (!out.hasRoomToBorrow()) {
      return fill(src);
    }
    int count =
        out.borrow(
            address,
            src.remaining(),
            endpoint.exposesMemory() ? NoteFormat.BORROWED : NoteFormat.DATA);
    src.position(src.position() + count);
    send();
    return count;
  }

  boolean isBorrowing() {
    return out.isBorrowing();
  }

  /** Returns whether a borrowed send is under way, whose completion is no message. */
  boolean awaitsSend() {
    return failure == null && out.isBorrowing();
  }

  /** Keeps what can still be read, of a stream that has failed and whose slots will be freed. */
  void detach() {
    in.detach();
  }

  void end() {
    endDue = true;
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
    return !endDue && out.allSent() && !out.isBorrowing();
  }

  /** A peer that has closed still acknowledges slots, but drops them. */
  boolean confirmed() throws IOException {
    advance();
    if (out.allArrived() && !out.isBorrowing() && peersClose == NONE) {
      return true;
    }
    checkWritable();
    return false;
  }

  boolean isReady(Direction direction) {
    return failure != null
        || (direction == Direction.READ
            ? in.hasSlot() || peerHasFinished()
            : (out.hasRoom() && out.allSent()) || peersClose != NONE);
  }

  private boolean peerHasFinished() {
    return peersClose != NONE && in.arrived() == peersLastSlot;
  }

  private void checkWritable() throws IOException {
    if (peersClose != NONE) {
      throw new IOException("the peer has closed the connection");
    }
    checkNotFailed();
  }

  private void checkNotFailed() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  /**
   * Polls and sends. A failure is reported only after the bytes that arrived before it are read.
   */
  void advance() {
    restock();
    if (failure == null) {
      poll.run();
    }
    answer();
  }

  private void restock() {
    try {
      if (failure == null) {
        in.restock(endpoint);
      }
    } catch (IOException e) {
      fail(Text.reason(e));
    }
  }

  /** Answers what a poll for another connection has found. */
  void answerIfDue() {
    if (messagesAnswered != messages || out.isBorrowing()) {
      restock();
      answer();
    }
  }

  /** Sends what is due, without a poll. */
  void answer() {
    messagesAnswered = messages;
    while (closed && in.hasSlot()) {
      in.skip();
    }
    send();
  }

  private void send() {
    if (endDue && out.hasRoom()) {
      endDue = false;
      out.seal(NoteFormat.END);
    }
    try {
      if (failure == null) {
        if (out.send(endpoint, in)) {
          creditSent = in.read();
          // A message that finds no receive posted costs the library a copy.
          in.restock(endpoint);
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
    return ackDue || closeDue != NONE || in.read() - creditSent >= CREDIT_BATCH;
  }

  private void sendControl() throws IOException {
    in.restock(endpoint);
    if (endpoint.send(Slots.CONTROL, 0, NoteFormat.of(NoteFormat.ACK, in.arrived(), in.read()))) {
      ackDue = false;
      creditSent = in.read();
    }
    if (closeDue != NONE
        && out.allSent()
        && endpoint.send(Slots.CONTROL, 0, NoteFormat.of(closeDue, out.sent(), in.read()))) {
      closeSent = closeDue;
      closeDue = NONE;
    }
  }

  /** Tells the peer that the connection is gone, unless it knows or all has been delivered. */
  void reset() {
    try {
      if (!peerDrops() && !(closeSent == NoteFormat.CLOSE && out.allArrived())) {
        endpoint.send(Slots.CONTROL, 0, NoteFormat.of(NoteFormat.RESET, in.arrived(), in.read()));
      }
    } catch (IOException thePeerIsLost) {
      // It misses the heartbeats, if it lives.
    }
  }

  void onMessage(int slot, int length, int note) throws IOException {
    if (failure != null) {
      return;
    }
    messages++;
    int kind = NoteFormat.kind(note);
    boolean finished = peerHasFinished();
    out.credit(note);
    if (slot != Slots.CONTROL) {
      ackDue |= in.onArrival(slot, length, kind);
    } else if (kind == NoteFormat.ACK) {
      out.confirm(note);
    } else if (kind == NoteFormat.RESET) {
      out.confirm(note);
      fail("the peer aborted the connection");
    } else if (kind == NoteFormat.CLOSE || kind == NoteFormat.KEEP) {
      peersClose = kind;
      peersLastSlot = in.arrived() + NoteFormat.countBeyond(note, in.arrived());
    }
    ackDue |= !finished && peerHasFinished();
  }

  /** Returns whether a send is waiting for room in the endpoint, which no descriptor signals. */
  boolean isStuck() {
    return failure == null && (!out.allSent() || hasControlToSend());
  }

  /** Returns a number that grows when a slot comes, goes or is credited. */
  long traffic() {
    return in.arrived() + 2 * out.sent() - out.inFlight();
  }

  long messages() {
    return messages;
  }

  void queueHeartbeat() {
    ackDue = true;
  }

  void fail(String reason) {
    failure = failure == null ? reason : failure;
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** Closes the link, or withdraws the offer of reuse. What was written is still sent. */
  void closeLink(boolean keep) {
    closed = true;
    endDue = false;
    out.sealIfBegun();
    closeDue = keep ? NoteFormat.KEEP : NoteFormat.CLOSE;
    advance();
  }

  boolean allArrived() {
    return out.allArrived();
  }

  /** Tells whether the peer has been told of the closing, and has all that was written. */
  boolean isCloseDelivered() {
    return closeDue == NONE && out.allArrived();
  }

  boolean peerDrops() {
    return peersClose == NoteFormat.CLOSE;
  }

  /** Begins the next link, if both ends have closed the previous one and offered reuse. */
  boolean renew() {
    advance();
    if (failure != null
        || closeDue != NONE
        || peersClose != NoteFormat.KEEP
        || in.read() != peersLastSlot) {
      return false;
    }
    closed = false;
    peersClose = NONE;
    return true;
  }
}
