package io.weft.mpi.engine;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives bytes by rank and tag. Messages from one sender match in the order in which
 * they were sent. No call waits, and the caller has checked the ranks and the memory.
 */
public final class Channel {
  /** Any source, or any tag. Every other number is a tag. */
  public static final int ANY = Transfer.ANY;

  private final Progress progress;
  private final Stock pools;
  private final int rank;
  private final List<Peer> peers;
  private final Roster roster;
  private final int lane;
  private final Mailbox mailbox;

  Channel(ProtocolState state, int rank, Roster roster, int firstMailbox, int lane) {
    this.progress = state.progress();
    this.pools = state.pools();
    this.rank = rank;
    this.roster = roster;
    this.peers = roster.peers();
    this.lane = lane;
    this.mailbox = requireNonNull(state.mailboxes().get(firstMailbox + lane));
  }

  /** Returns the processes that it reaches, by rank. */
  public List<Peer> peers() {
    return peers;
  }

  /** Returns how many processes it reaches. */
  public int size() {
    return peers.size();
  }

  /** Starts a send, which is done when the memory can be reused and the bytes are on their way. */
  public Transfer send(int to, int tag, MemorySegment memory, long at, long bytes) {
    return send(to, tag, memory, at, bytes, false);
  }

  /** Starts a send. A synchronous one is not done before a receive has matched it. */
  public Transfer send(
      int to, int tag, MemorySegment memory, long at, long bytes, boolean synchronous) {
    progress.lock();
    try {
      Transfer send = transfer(rank, tag, memory, at);
      Peer peer = peers.get(to);
      send.peer = peer;
      send.bytes = bytes;
      send.frame.mailbox = roster.mailboxes()[to] + lane;
      send.frame.source = rank;
      send.frame.tag = tag;
      peer.send(send, synchronous);
      return send;
    } finally {
      progress.unlock();
    }
  }

  /** Starts a receive of at most {@code bytes}. A longer message fails it. */
  public Transfer receive(int from, int tag, MemorySegment memory, long at, long bytes) {
    progress.lock();
    try {
      Arrival arrival = take(from, tag);
      if (arrival != null) {
        return receive(arrival, memory, at, bytes);
      }
      Transfer receive = transfer(from, tag, memory, at);
      Peer peer = from == ANY ? null : peers.get(from);
      receive.capacity = bytes;
      receive.peer = peer;
      progress.expect(peer);
      if (peer != null && peer.failure != null) {
        receive.fail(peer.failure);
      } else {
        mailbox.post(receive);
      }
      return receive;
    } finally {
      progress.unlock();
    }
  }

  /** Starts to receive a message from {@link #take}. With -1 bytes it is {@link #receiveWhole}. */
  public Transfer receive(Arrival message, MemorySegment memory, long at, long bytes) {
    progress.lock();
    try {
      Transfer receive = transfer(message.source, message.tag, memory, at);
      receive.capacity = bytes;
      progress.expect(message.peer);
      message.peer.deliver(message, receive);
      return receive;
    } finally {
      progress.unlock();
    }
  }

  /** Starts a receive of any length below 2 GiB, into a new {@link Transfer#data} array. */
  public Transfer receiveWhole(int from, int tag) {
    return receive(from, tag, Buffers.NOTHING, 0, -1);
  }

  private Transfer transfer(int source, int tag, MemorySegment memory, long at) {
    Transfer transfer = pools.transfer();
    transfer.group = peers;
    transfer.source = source;
    transfer.tag = tag;
    transfer.memory = memory;
    transfer.at = at;
    return transfer;
  }

  /**
   * Returns the message that such a receive would get, if it has come. Call it in a task, and use
   * the result there.
   *
   * @throws Fault if none has come and the source is lost
   */
  public @Nullable Arrival probe(int from, int tag) {
    Arrival arrival = mailbox.find(from, tag);
    Fault lost = arrival == null && from != ANY ? peers.get(from).failure : null;
    if (lost != null) {
      throw lost;
    }
    return arrival;
  }

  /** Removes the message that such a receive would get, if it has come. Call it in a task. */
  public @Nullable Arrival take(int from, int tag) {
    Arrival arrival = mailbox.find(from, tag);
    if (arrival != null) {
      mailbox.remove(arrival);
    }
    return arrival;
  }

  boolean isIdle() {
    return !mailbox.hasReceives();
  }
}
