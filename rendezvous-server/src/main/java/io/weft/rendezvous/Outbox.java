package io.weft.rendezvous;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The messages that others have sent to one node. Adding one never waits. */
final class Outbox {
  private final long capacityBytes;

  // Guarded by this.
  private final ArrayDeque<byte[]> messages = new ArrayDeque<>();
  private long bytes;
  private boolean closed;

  Outbox(long capacityBytes) {
    this.capacityBytes = capacityBytes;
  }

  /** Adds a message at the end, unless the outbox is full or closed. */
  synchronized boolean offer(byte[] message) {
    if (closed || bytes + message.length > capacityBytes) {
      return false;
    }
    messages.addLast(message);
    bytes += message.length;
    notifyAll();
    return true;
  }

  /** Adds a message at the front, even if the outbox is full. The caller bounds their number. */
  synchronized void putFirst(byte[] message) {
    messages.addFirst(message);
    bytes += message.length;
    notifyAll();
  }

  /** Waits for the next message, and returns null once closed. */
  synchronized byte @Nullable [] take() throws InterruptedException {
    while (messages.isEmpty() && !closed) {
      wait();
    }
    if (closed) {
      return null;
    }
    byte[] message = messages.removeFirst();
    bytes -= message.length;
    return message;
  }

  synchronized boolean isClosed() {
    return closed;
  }

  synchronized void close() {
    closed = true;
    messages.clear();
    notifyAll();
  }
}
