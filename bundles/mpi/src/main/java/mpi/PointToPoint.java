package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Arrival;
import io.weft.mpi.engine.Channel;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Task;
import io.weft.mpi.engine.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReference;
import mpi.Sending.Mode;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the sends, receives and probes of {@link Comm}, for both bindings. An offset counts
 * elements of the buffer.
 */
final class PointToPoint {
  private PointToPoint() {}

  /** The usual blocking send, which allocates nothing for contiguous items. */
  static void send(
      Binding binding,
      Comm comm,
      Object buf,
      int offset,
      int count,
      Datatype type,
      int dest,
      int tag,
      Mode mode) {
    try {
      Context own = comm.context();
      MemorySegment memory = mode == Mode.STANDARD ? contiguous(buf, count, type, dest) : null;
      if (memory == null) {
        complete(sending(comm, buf, offset, count, type, dest, tag, mode));
        return;
      }
      Envelope.checkSend(own.user(), dest, tag);
      long origin = Items.origin(buf, offset);
      long bytes = Buffers.check(buf, origin, count, type.map());
      own.engine().lock();
      try {
        Transfer send = own.user().send(dest, tag, memory, start(origin, bytes, type), bytes);
        own.engine().await(send);
        Moving.check(send);
        send.release();
      } finally {
        own.engine().unlock();
      }
    } catch (Fault fault) {
      throw binding.failed(comm, fault);
    }
  }

  /** The same for a receive, apart from its status. */
  static Status receive(
      Binding binding,
      Comm comm,
      Object buf,
      int offset,
      int count,
      Datatype type,
      int source,
      int tag) {
    try {
      Context own = comm.context();
      MemorySegment memory = contiguous(buf, count, type, source);
      if (memory == null) {
        return complete(receiving(comm, buf, offset, count, type, source, tag));
      }
      Envelope.checkReceive(own.user(), source, tag);
      long origin = Items.origin(buf, offset);
      long bytes = Buffers.checkWritable(buf, origin, count, type.map());
      own.engine().lock();
      try {
        Transfer receive =
            own.user().receive(source, tag, memory, start(origin, bytes, type), bytes);
        own.engine().await(receive);
        Moving.check(receive);
        Status status = new Status(receive.source(), receive.tag(), receive.bytes());
        receive.release();
        return status;
      } finally {
        own.engine().unlock();
      }
    } catch (Fault fault) {
      throw binding.failed(comm, fault);
    }
  }

  private static @Nullable MemorySegment contiguous(
      Object buf, int count, Datatype type, int rank) {
    return rank == MPI.PROC_NULL || Datatype.given(type).holdsObjects()
        ? null
        : Buffers.inPlace(buf, count, Datatype.given(type).map());
  }

  private static long start(long origin, long bytes, Datatype type) {
    return bytes == 0 ? 0 : origin + type.map().start();
  }

  private static Status complete(Pending pending) {
    pending.start();
    MPI.engine().await(pending);
    return pending.finish();
  }

  static Sending sending(
      Comm comm, Object buf, int offset, int count, Datatype type, int dest, int tag, Mode mode) {
    return new Sending(
        comm.context().user(),
        Items.of(buf, offset, dest == MPI.PROC_NULL ? Math.min(count, 0) : count, type, false),
        dest,
        tag,
        mode);
  }

  static Receiving receiving(
      Comm comm, Object buf, int offset, int count, Datatype type, int source, int tag) {
    return new Receiving(
        comm.context().user(),
        Items.of(buf, offset, source == MPI.PROC_NULL ? Math.min(count, 0) : count, type, true),
        source,
        tag,
        null);
  }

  /** Probes. With a {@code taker} the message is taken out of matching. */
  static @Nullable Status probe(
      Binding binding, Comm comm, int source, int tag, boolean waiting, @Nullable Message taker) {
    try {
      Channel channel = comm.context().user();
      Envelope.checkReceive(channel, source, tag);
      AtomicReference<Status> found = new AtomicReference<>();
      Task task =
          () -> {
            Arrival arrival = source == MPI.PROC_NULL ? null : channel.probe(source, tag);
            if (arrival == null && source != MPI.PROC_NULL) {
              return false;
            }
            found.set(arrival == null ? Status.ofNobody() : Status.of(arrival));
            if (taker != null) {
              taker.hold(comm, channel, arrival == null ? null : channel.take(source, tag));
            }
            return true;
          };
      if (waiting) {
        MPI.engine().await(task);
      } else {
        MPI.engine().test(task);
      }
      return found.get();
    } catch (Fault fault) {
      throw binding.failed(comm, fault);
    }
  }

  /** Starts the send first, since it may have to copy what the receive overwrites. */
  static Status exchange(Sending send, Receiving receive) {
    send.start();
    receive.start();
    MPI.engine().await(() -> send.advance() && receive.advance());
    send.finish();
    return receive.finish();
  }
}
