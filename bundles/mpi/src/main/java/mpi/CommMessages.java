package mpi;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Arrival;
import io.weft.mpi.engine.Channel;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Task;
import io.weft.mpi.engine.Transfer;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.Buffer;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The point-to-point calls of {@link Comm}. */
abstract class CommMessages extends CommBase {
  CommMessages(@Nullable Context context) {
    super(context);
  }

  /** The usual blocking send, which allocates nothing for contiguous items. */
  final void sendNow(
      Object buf, int offset, int count, Datatype type, int dest, int tag, Sending.Mode mode) {
    try {
      Context own = context();
      MemorySegment memory =
          mode == Sending.Mode.STANDARD ? contiguous(buf, count, type, dest) : null;
      if (memory == null) {
        complete(sending(buf, offset, count, type, dest, tag, mode));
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
      throw failed(fault);
    }
  }

  /** The same for a receive, apart from its status. */
  final Status receiveNow(Object buf, int offset, int count, Datatype type, int source, int tag) {
    try {
      Context own = context();
      MemorySegment memory = contiguous(buf, count, type, source);
      if (memory == null) {
        return complete(receiving(buf, offset, count, type, source, tag));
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
      throw failed(fault);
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

  final Sending sending(
      Object buf, int offset, int count, Datatype type, int dest, int tag, Sending.Mode mode) {
    return new Sending(
        context().user(),
        Items.of(buf, offset, dest == MPI.PROC_NULL ? Math.min(count, 0) : count, type, false),
        dest,
        tag,
        mode);
  }

  final Receiving receiving(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return new Receiving(
        context().user(),
        Items.of(buf, offset, source == MPI.PROC_NULL ? Math.min(count, 0) : count, type, true),
        source,
        tag,
        null);
  }

  final Request started(Supplier<Pending> work) {
    try {
      return new Request(this, work.get(), true);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  final Prequest prepared(Supplier<Pending> work) {
    try {
      return new Prequest(this, work.get());
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Checks both, and starts the send first: it may have to copy what the receive overwrites. */
  static Status exchange(Sending send, Receiving receive) {
    send.start();
    receive.start();
    MPI.engine().await(() -> send.advance() && receive.advance());
    send.finish();
    return receive.finish();
  }

  /** Probes. With a {@code taker} the message is taken out of matching. */
  final @Nullable Status look(int source, int tag, boolean waiting, @Nullable Message taker) {
    try {
      Channel channel = context().user();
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
              taker.hold(this, channel, arrival == null ? null : channel.take(source, tag));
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
      throw failed(fault);
    }
  }

  final int packAt(
      Object inbuf, int offset, int count, Datatype type, byte[] outbuf, int position) {
    try {
      context();
      MemorySegment packed = Items.of(inbuf, offset, count, type, false).packed();
      int at = position;
      if (type.holdsObjects()) {
        room(outbuf, at, Integer.BYTES)
            .set(ValueLayout.JAVA_INT_UNALIGNED, 0, (int) packed.byteSize());
        at += Integer.BYTES;
      }
      room(outbuf, at, packed.byteSize()).copyFrom(packed);
      return at + (int) packed.byteSize();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  final int unpackAt(
      byte[] inbuf, int position, Object outbuf, int offset, int count, Datatype type) {
    try {
      context();
      Items items = Items.of(outbuf, offset, count, type, true);
      int at = position;
      long bytes = items.bytes();
      if (type.holdsObjects()) {
        bytes = room(inbuf, at, Integer.BYTES).get(ValueLayout.JAVA_INT_UNALIGNED, 0);
        at += Integer.BYTES;
      }
      items.unpack(room(inbuf, at, bytes));
      return at + (int) bytes;
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  private static MemorySegment room(byte[] packed, int position, long bytes) {
    MemorySegment all = Buffers.segment(Fault.checkArray(packed, "packed bytes"));
    if (position < 0 || bytes < 0 || position + bytes > all.byteSize()) {
      throw new Fault(
          position < 0 ? ErrorClass.ARG : ErrorClass.TRUNCATE,
          "%d packed bytes from position %d do not fit in an array of %d"
              .formatted(bytes, position, all.byteSize()));
    }
    return all.asSlice(position, bytes);
  }

  /** Makes a standard send, which may wait for the receive. */
  public void send(Object buf, int count, Datatype type, int dest, int tag) {
    sendNow(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD);
  }

  /** Starts a {@link #send}. */
  public Request iSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** The same from an array, which Open MPI does not take. */
  public Request iSend(Object buf, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** Prepares a {@link #send} that can be started many times. */
  public Prequest sendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** Makes a send from a copy, which never waits. */
  public void bSend(Object buf, int count, Datatype type, int dest, int tag) {
    sendNow(buf, 0, count, type, dest, tag, Sending.Mode.BUFFERED);
  }

  /** Starts a {@link #bSend}. */
  public Request ibSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.BUFFERED));
  }

  /** Prepares a {@link #bSend} that can be started many times. */
  public Prequest bSendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.BUFFERED));
  }

  /** Makes a send that ends once a receive has matched it. */
  public void sSend(Object buf, int count, Datatype type, int dest, int tag) {
    sendNow(buf, 0, count, type, dest, tag, Sending.Mode.SYNCHRONOUS);
  }

  /** Starts a {@link #sSend}. */
  public Request isSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.SYNCHRONOUS));
  }

  /** Prepares a {@link #sSend} that can be started many times. */
  public Prequest sSendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.SYNCHRONOUS));
  }

  /** Makes a send whose receive has been posted. */
  public void rSend(Object buf, int count, Datatype type, int dest, int tag) {
    sendNow(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD);
  }

  /** Starts a {@link #rSend}. */
  public Request irSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** Prepares a {@link #rSend} that can be started many times. */
  public Prequest rSendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, 0, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** Waits for a message of at most {@code count} items. */
  public Status recv(Object buf, int count, Datatype type, int source, int tag) {
    return receiveNow(buf, 0, count, type, source, tag);
  }

  /** Starts a {@link #recv}. */
  public Request iRecv(Buffer buf, int count, Datatype type, int source, int tag) {
    return started(() -> receiving(buf, 0, count, type, source, tag));
  }

  /** The same into an array, which Open MPI does not take. */
  public Request iRecv(Object buf, int count, Datatype type, int source, int tag) {
    return started(() -> receiving(buf, 0, count, type, source, tag));
  }

  /** Prepares a {@link #recv} that can be started many times. */
  public Prequest recvInit(Buffer buf, int count, Datatype type, int source, int tag) {
    return prepared(() -> receiving(buf, 0, count, type, source, tag));
  }

  /** Sends and receives at once. */
  public Status sendRecv(
      Object sendbuf,
      int sendcount,
      Datatype sendtype,
      int dest,
      int sendtag,
      Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int source,
      int recvtag) {
    try {
      return exchange(
          sending(sendbuf, 0, sendcount, sendtype, dest, sendtag, Sending.Mode.STANDARD),
          receiving(recvbuf, 0, recvcount, recvtype, source, recvtag));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Sends a buffer's items, and receives others in their place. */
  public Status sendRecvReplace(
      Object buf, int count, Datatype type, int dest, int sendtag, int source, int recvtag) {
    try {
      return exchange(
          sending(buf, 0, count, type, dest, sendtag, Sending.Mode.COPIED),
          receiving(buf, 0, count, type, source, recvtag));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Waits for a message, and describes it without receiving it. */
  public Status probe(int source, int tag) {
    return requireNonNull(look(source, tag, true, null));
  }

  /** As {@link #probe}, but returns null instead of waiting. */
  public @Nullable Status iProbe(int source, int tag) {
    return look(source, tag, false, null);
  }

  /** Packs items at a position, and returns the position after them. */
  public int pack(Object inbuf, int incount, Datatype type, byte[] outbuf, int position) {
    return packAt(inbuf, 0, incount, type, outbuf, position);
  }

  /** Unpacks items from a position, and returns the position after them. */
  public int unpack(byte[] inbuf, int position, Object outbuf, int outcount, Datatype type) {
    return unpackAt(inbuf, position, outbuf, 0, outcount, type);
  }

  /** Returns how many bytes {@link #pack} writes. That is not known for objects. */
  public int packSize(int incount, Datatype type) {
    try {
      Buffers.checkCount(incount);
      long size = Datatype.given(type).layout().size();
      if (type.holdsObjects()) {
        throw new Fault(ErrorClass.TYPE, "the packed size of objects is not known in advance");
      }
      return size > Integer.MAX_VALUE / Math.max(1, incount)
          ? MPI.UNDEFINED
          : (int) (size * incount);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }
}
