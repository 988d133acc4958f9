package io.weft.rendezvous;

import io.weft.internal.limit.FairShare;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A bounded queue of encoded messages, in which each issued ticket has a fair share of the
 * capacity. It is not thread-safe.
 */
final class MessageQueue {
  /** The key that is used instead of a ticket for the server's own messages. */
  static final String SERVER = "";

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Queued(String ticket, byte[] message) {}

  private final ArrayDeque<Queued> messages = new ArrayDeque<>();
  private final FairShare room;
  private long bytes;

  MessageQueue(long capacityBytes) {
    room = new FairShare(capacityBytes - capacityBytes / 4, capacityBytes / 4);
  }

  /** Adds a message at the end, unless that ticket has used up its share. */
  boolean offer(String ticket, byte[] message) {
    if (!room.tryTake(ticket, message.length)) {
      return false;
    }
    messages.addLast(new Queued(ticket, message));
    bytes += message.length;
    return true;
  }

  /** Adds a message of the server at the front, even if the queue is full. */
  void putFirst(byte[] message) {
    room.take(SERVER, message.length);
    messages.addFirst(new Queued(SERVER, message));
    bytes += message.length;
  }

  byte[] removeFirst() {
    Queued first = messages.removeFirst();
    room.release(first.ticket(), first.message().length);
    bytes -= first.message().length;
    return first.message();
  }

  List<byte[]> removeAll() {
    List<byte[]> all = new ArrayList<>(messages.size());
    while (!messages.isEmpty()) {
      all.add(removeFirst());
    }
    return all;
  }

  boolean isEmpty() {
    return messages.isEmpty();
  }

  long bytes() {
    return bytes;
  }
}
