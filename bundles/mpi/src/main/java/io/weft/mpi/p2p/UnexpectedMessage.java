package io.weft.mpi.p2p;

import io.weft.mpi.data.MessageData;

/**
 * A message that arrived before a matching receive was posted: all of it if it was sent eagerly, or
 * else only the sender's offer.
 */
public final class UnexpectedMessage {
  /** The credit that a message costs apart from its bytes: about this object's size. */
  static final int OVERHEAD_BYTES = 256;

  private static final int SHORT_BYTES = 64;

  final MatchQueue.Item<UnexpectedMessage> queued = new MatchQueue.Item<>(this);
  private final MessageData shortData = MessageData.allocate(SHORT_BYTES);

  MessagePeer peer;
  int source;
  int tag;
  long bytes;

  /** The sender's number for an offer, or 0 if the bytes are in {@link #data}. */
  long offer;

  private int offeredHead;
  MessageData data = shortData;

  UnexpectedMessage(MessagePeer peer) {
    this.peer = peer;
  }

  void reset(MessagePeer sender, MpiFrame envelope, long length, long offerId) {
    peer = sender;
    source = envelope.source;
    tag = envelope.tag;
    bytes = length;
    offer = offerId;
    offeredHead = envelope.head;
    data =
        offerId != 0 || length <= SHORT_BYTES
            ? shortData
            : MessageData.allocate(Math.toIntExact(length));
  }

  void dropData() {
    data = shortData;
  }

  public int source() {
    return source;
  }

  public int tag() {
    return tag;
  }

  /** Returns the message's first four bytes, or 0 if it is shorter. */
  public int head() {
    return offer != 0 ? offeredHead : MpiFrame.head(data, bytes);
  }

  public long bytes() {
    return bytes;
  }
}
