package mpi;

import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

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
    MemorySegment own = mode == Mode.COPIED ? null : items.inPlace();
    MemorySegment memory = own != null ? own : items.packed();
    transfer = channel.send(dest, tag, memory, 0, memory.byteSize(), mode == Mode.SYNCHRONOUS);
  }

  @Override
  Status outcome(@Nullable Transfer done) {
    return dest == MPI.PROC_NULL ? Status.ofNullProcess() : new Status();
  }
}
