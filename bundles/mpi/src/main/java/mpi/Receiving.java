package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.engine.Arrival;
import io.weft.mpi.engine.Channel;
import io.weft.mpi.engine.Transfer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A receive, by source and tag or of a message that a probe has taken. */
final class Receiving extends Moving {
  private final Channel channel;
  private final Items items;
  private final int source;
  private final int tag;
  private final @Nullable Arrival message;
  private @Nullable MemorySegment staging;

  Receiving(Channel channel, Items items, int source, int tag, @Nullable Arrival message) {
    Envelope.checkReceive(channel, source, tag);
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
      return Status.ofNobody();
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
