package mpi;

import io.weft.mpi.data.Buffers;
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
  private @Nullable MemorySegment staging;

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
    MemorySegment memory = items.inPlace();
    if (memory == null) {
      memory = staging != null ? staging : Buffers.allocate(Math.max(0, items.bytes()));
      staging = memory;
    }
    transfer =
        message != null
            ? channel.receive(message, memory, 0, items.bytes())
            : channel.receive(source, tag, memory, 0, items.bytes());
  }

  @Override
  Status outcome(@Nullable Transfer done) {
    if (done == null) {
      return Status.ofNullProcess();
    }
    Status status = new Status(done.source(), done.tag(), done.bytes());
    if (items.map() == null) {
      check(done);
      status.objects = items.unpack(MemorySegment.ofArray(done.data()));
    } else if (staging != null) {
      items.unpack(staging.asSlice(0, done.bytes()));
    }
    return status;
  }
}
