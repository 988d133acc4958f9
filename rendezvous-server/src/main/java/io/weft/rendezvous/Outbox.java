package io.weft.rendezvous;

import org.jspecify.annotations.Nullable;

/** The messages that others have sent to one node. Adding one never waits. */
final class Outbox {
  // Guarded by this.
  private final MessageQueue messages;
  private boolean closed;

  Outbox(long capacityBytes) {
    messages = new MessageQueue(capacityBytes);
  }

  /** Adds a message at the end, unless the outbox is closed or that ticket's share is full. */
  synchronized boolean offer(String ticket, byte[] message) {
    if (closed || !messages.offer(ticket, message)) {
      return false;
    }
    notifyAll();
    return true;
  }

  /** Adds a message at the front, even if the outbox is full. The caller bounds their number. */
  synchronized void putFirst(byte[] message) {
    messages.putFirst(message);
    notifyAll();
  }

  /** Waits for the next message, and returns null once closed. */
  synchronized byte @Nullable [] take() throws InterruptedException {
    while (messages.isEmpty() && !closed) {
      wait();
    }
    return closed ? null : messages.removeFirst();
  }

  synchronized boolean isClosed() {
    return closed;
  }

  synchronized void close() {
    closed = true;
    messages.removeAll();
    notifyAll();
  }
}
