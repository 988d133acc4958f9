package io.weft.mpi.p2p;

import io.weft.mpi.progress.PollTarget;

/**
 * The process at the other end of a message, as matching sees it. Call it under the engine's lock.
 */
interface MessagePeer extends PollTarget {
  /**
   * Gives one of its messages to the receive that has matched it, and then discards the message.
   */
  void deliver(UnexpectedMessage message, Transfer receive);

  /** Returns the flow-control credit of one of its messages, and recycles the object. */
  void discard(UnexpectedMessage message);

  /** Asks it to drop an offer that no receive has matched yet. */
  void withdraw(Transfer send);
}
