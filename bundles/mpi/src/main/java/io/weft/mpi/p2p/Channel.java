package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.progress.ProgressEngine;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives bytes by rank and tag. Messages from one sender match in the order in which
 * they were sent. No call blocks, and the caller has checked the ranks and the memory.
 */
public final class Channel {
  /** Any source, or any tag. Every other number is a tag. */
  public static final int ANY = Transfer.ANY;

  private final ProgressEngine progress;
  private final MessagePools pools;
  private final int rank;
  private final List<RankPeer> peers;
  private final int[] firstMailboxes;
  private final int index;
  private final ChannelMailbox mailbox;

  Channel(ProtocolState state, int rank, PeerGroup group, int firstMailbox, int index) {
    this.progress = state.progress();
    this.pools = state.pools();
    this.rank = rank;
    this.firstMailboxes = group.mailboxes();
    this.peers = group.peers();
    this.index = index;
    this.mailbox = requireNonNull(state.mailboxes().get(firstMailbox + index));
  }

  /** Returns the processes that it reaches, by rank. */
  public List<RankPeer> peers() {
    return peers;
  }

  public int size() {
    return firstMailboxes.length;
  }

  /** Tells whether a standard send would now be copied before it returns. Call it in a task. */
  public boolean copiesAtOnce(int to, long bytes) {
    return peers.get(to).sendsInline(bytes);
  }

  /** Starts a send, which is done when the memory can be reused and the bytes are on their way. */
  public Transfer send(int to, int tag, MemorySegment memory, long at, long bytes) {
    return send(to, tag, new MessageData(memory, at, bytes, null), false);
  }

  /** Starts a send. A synchronous one is not done before a receive has matched it. */
  public Transfer send(int to, int tag, MessageData data, boolean synchronous) {
    RankPeer peer = peers.get(to);
    int target = firstMailboxes[to] + index;
    progress.lock();
    try {
      return !synchronous && peer.sendsInline(data.bytes())
          ? peer.sendInline(target, rank, tag, data)
          : peer.send(target, rank, tag, data, synchronous);
    } finally {
      progress.unlock();
    }
  }

  /**
   * Spins briefly for a short message, and takes it straight from the link if it is the next frame
   * and nothing else could match. The caller holds the engine's lock, and would wait otherwise.
   *
   * @return the message's length, or -1 if the caller has to start a receive
   */
  public int receiveInline(int from, int tag, MessageData room) {
    return from != ANY && tag != ANY && mailbox.posted.isEmpty() && mailbox.unexpected.isEmpty()
        ? peers.get(from).receiveInline(mailbox.id, from, tag, room)
        : -1;
  }

  /** Starts a receive of at most {@code bytes}. A longer message fails it. */
  public Transfer receive(int from, int tag, MemorySegment memory, long at, long bytes) {
    return receive(from, tag, new MessageData(memory, at, bytes, null));
  }

  /** Starts a receive. With no {@code room} it is {@link #receiveWhole}. */
  public Transfer receive(int from, int tag, @Nullable MessageData room) {
    progress.lock();
    try {
      UnexpectedMessage message = take(from, tag);
      if (message != null) {
        return receive(message, room);
      }
      Transfer receive = newReceive(from, tag, room);
      RankPeer peer = from == ANY ? null : peers.get(from);
      receive.peer = peer;
      progress.expect(peer);
      if (peer != null && peer.failure != null) {
        receive.fail(peer.failure);
      } else {
        mailbox.posted.add(receive.posted, from, tag);
      }
      return receive;
    } finally {
      progress.unlock();
    }
  }

  /** Starts to receive a message from {@link #take}. With no {@code room} it allocates one. */
  public Transfer receive(UnexpectedMessage message, @Nullable MessageData room) {
    progress.lock();
    try {
      Transfer receive = newReceive(message.source, message.tag, room);
      progress.expect(message.peer);
      message.peer.deliver(message, receive);
      return receive;
    } finally {
      progress.unlock();
    }
  }

  /** Starts a receive of any length below 2 GiB, into a new {@link Transfer#data} array. */
  public Transfer receiveWhole(int from, int tag) {
    return receive(from, tag, null);
  }

  private Transfer newReceive(int source, int tag, @Nullable MessageData room) {
    Transfer receive = pools.transfer();
    receive.group = peers;
    receive.source = source;
    receive.tag = tag;
    if (room == null) {
      receive.allocates = true;
    } else {
      receive.data = room;
    }
    return receive;
  }

  /**
   * Returns the message that such a receive would get, if it has come. Call it in a task, and use
   * the result there.
   *
   * @throws Fault if none has come and the source is lost
   */
  public @Nullable UnexpectedMessage probe(int from, int tag) {
    UnexpectedMessage message = mailbox.unexpected.find(from, tag);
    Fault lost = message == null && from != ANY ? peers.get(from).failure : null;
    if (lost != null) {
      throw lost;
    }
    return message;
  }

  /** Removes the message that such a receive would get, if it has come. Call it in a task. */
  public @Nullable UnexpectedMessage take(int from, int tag) {
    return mailbox.unexpected.take(from, tag);
  }

  /** Tells whether no receive is posted. */
  public boolean isIdle() {
    return mailbox.posted.isEmpty();
  }
}
