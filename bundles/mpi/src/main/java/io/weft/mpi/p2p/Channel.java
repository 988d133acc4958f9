package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import io.weft.mpi.progress.ProgressEngine;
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

  private final ProgressEngine progress;
  private final MessagePools pools;
  private final int rank;
  private final List<RankPeer> peers;
  private final PeerGroup group;
  private final int index;
  private final ChannelMailbox mailbox;

  Channel(ProtocolState state, int rank, PeerGroup group, int firstMailbox, int index) {
    this.progress = state.progress();
    this.pools = state.pools();
    this.rank = rank;
    this.group = group;
    this.peers = group.peers();
    this.index = index;
    this.mailbox = requireNonNull(state.mailboxes().get(firstMailbox + index));
  }

  /** Returns the processes that it reaches, by rank. */
  public List<RankPeer> peers() {
    return peers;
  }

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
      RankPeer peer = peers.get(to);
      send.peer = peer;
      send.bytes = bytes;
      send.frame.mailbox = group.mailboxes()[to] + index;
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
      UnexpectedMessage message = take(from, tag);
      if (message != null) {
        return receive(message, memory, at, bytes);
      }
      Transfer receive = transfer(from, tag, memory, at);
      RankPeer peer = from == ANY ? null : peers.get(from);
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
  public Transfer receive(UnexpectedMessage message, MemorySegment memory, long at, long bytes) {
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
  public @Nullable UnexpectedMessage probe(int from, int tag) {
    UnexpectedMessage message = mailbox.find(from, tag);
    Fault lost = message == null && from != ANY ? peers.get(from).failure : null;
    if (lost != null) {
      throw lost;
    }
    return message;
  }

  /** Removes the message that such a receive would get, if it has come. Call it in a task. */
  public @Nullable UnexpectedMessage take(int from, int tag) {
    UnexpectedMessage message = mailbox.find(from, tag);
    if (message != null) {
      mailbox.remove(message);
    }
    return message;
  }

  /** Tells whether no receive is posted. */
  public boolean isIdle() {
    return !mailbox.hasReceives();
  }
}
