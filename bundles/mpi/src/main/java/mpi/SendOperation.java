package mpi;

import io.weft.mpi.data.MessageData;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.progress.ProgressEngine;

/** A send in any mode. A ready send is a standard one. */
final class SendOperation extends TransferOperation {
  enum Mode {
    STANDARD,
    SYNCHRONOUS,
    BUFFERED,
    /** Standard, from a copy. */
    COPIED
  }

  private final Channel channel;
  private final ItemRange items;
  private final int dest;
  private final int tag;
  private final Mode mode;

  SendOperation(Channel channel, ItemRange items, int dest, int tag, Mode mode) {
    EnvelopeChecks.checkSend(channel, dest, tag);
    this.channel = channel;
    this.items = items;
    this.dest = dest;
    this.tag = tag;
    this.mode = mode;
  }

  @Override
  public void start() {
    if (dest == MPI.PROC_NULL) {
      return;
    }
    if (mode == Mode.BUFFERED) {
      MPI.session().sendBuffer.send(channel, dest, tag, items.packed());
      return;
    }
    MessageData own = items.data();
    if (own == null || (mode == Mode.COPIED && !trySendAtOnce(own))) {
      transfer = channel.send(dest, tag, MessageData.of(items.packed()), mode == Mode.SYNCHRONOUS);
    } else if (mode != Mode.COPIED) {
      transfer = channel.send(dest, tag, own, mode == Mode.SYNCHRONOUS);
    }
  }

  /** Sends a message that the engine copies anyway, and tells whether this is one. */
  private boolean trySendAtOnce(MessageData own) {
    ProgressEngine progress = MPI.progress();
    progress.lock();
    try {
      boolean copies = channel.copiesAtOnce(dest, own.bytes());
      if (copies) {
        transfer = channel.send(dest, tag, own, false);
      }
      return copies;
    } finally {
      progress.unlock();
    }
  }

  @Override
  Status outcome() {
    return dest == MPI.PROC_NULL ? Status.ofNullProcess() : new Status();
  }
}
