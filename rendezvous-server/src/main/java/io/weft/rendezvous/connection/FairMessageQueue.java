package io.weft.rendezvous.connection;

import io.weft.internal.limit.FairShare;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A bounded queue of encoded messages, in which each issued ticket has a fair share of the
 * capacity. It is not thread-safe.
 */
public final class FairMessageQueue {
  /** The key that is used instead of a ticket for the server's own messages. */
  public static final String SERVER = "";

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Queued(String ticket, byte[] message) {}

  private final ArrayDeque<Queued> messages = new ArrayDeque<>();
  private final FairShare room;
  private long bytes;

  public FairMessageQueue(long capacityBytes) {
    room = new FairShare(capacityBytes - capacityBytes / 4, capacityBytes / 4);
  }

  /** Adds a message at the end, unless that ticket has used up its share. */
  public boolean offer(String ticket, byte[] message) {
    if (!room.tryTake(ticket, message.length)) {
      return false;
    }
    messages.addLast(new Queued(ticket, message));
    bytes += message.length;
    return true;
  }

  /** Adds a message of the server at the front, even if the queue is full. */
  public void putFirst(byte[] message) {
    room.take(SERVER, message.length);
    messages.addFirst(new Queued(SERVER, message));
    bytes += message.length;
  }

  public byte[] removeFirst() {
    Queued first = messages.removeFirst();
    room.release(first.ticket(), first.message().length);
    bytes -= first.message().length;
    return first.message();
  }

  public List<byte[]> removeAll() {
    List<byte[]> all = new ArrayList<>(messages.size());
    while (!messages.isEmpty()) {
      all.add(removeFirst());
    }
    return all;
  }

  public boolean isEmpty() {
    return messages.isEmpty();
  }

  public long bytes() {
    return bytes;
  }
}
