package mpi;

import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.p2p.UnexpectedMessage;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A receive, by source and tag or of a message that a probe has taken. */
final class ReceiveOperation extends TransferOperation {
  private final Channel channel;
  private final ItemRange items;
  private final int source;
  private final int tag;
  private final @Nullable UnexpectedMessage message;

  // Of the message that was received.
  private int sender;
  private int sentTag;
  private long bytes;
  private byte @Nullable [] objects;

  ReceiveOperation(
      Channel channel, ItemRange items, int source, int tag, @Nullable UnexpectedMessage message) {
    EnvelopeChecks.checkReceive(channel, source, tag);
    this.channel = channel;
    this.items = items;
    this.source = source;
    this.tag = tag;
    this.message = message;
  }

  @Override
  public void start() {
    if (source == MPI.PROC_NULL) {
      return;
    }
    transfer =
        message != null
            ? channel.receive(message, items.data())
            : channel.receive(source, tag, items.data());
  }

  @Override
  void keep(Transfer done) {
    sender = done.source();
    sentTag = done.tag();
    bytes = done.bytes();
    objects = items.data() == null ? done.data() : null;
  }

  @Override
  public boolean needsFinish() {
    return objects != null || super.needsFinish();
  }

  @Override
  Status outcome() {
    if (source == MPI.PROC_NULL) {
      return Status.ofNullProcess();
    }
    Status status = new Status(sender, sentTag, bytes);
    byte[] encoded = objects;
    if (encoded != null) {
      objects = null;
      status.objects = items.unpack(MemorySegment.ofArray(encoded));
    }
    return status;
  }
}
