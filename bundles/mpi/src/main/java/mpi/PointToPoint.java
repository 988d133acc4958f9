package mpi;

import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.engine.Context;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.p2p.UnexpectedMessage;
import io.weft.mpi.progress.ProgressEngine;
import io.weft.mpi.progress.ProgressTask;
import java.util.concurrent.atomic.AtomicReference;
import mpi.SendOperation.Mode;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the sends, receives and probes of {@link Comm}, for both bindings. An offset counts
 * elements of the buffer.
 */
final class PointToPoint {
  private PointToPoint() {}

  /** The usual blocking send, which needs no request. */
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
      if (mode != Mode.STANDARD || needsOperation(type, dest)) {
        complete(sending(comm, buf, offset, count, type, dest, tag, mode));
        return;
      }
      MessageData data = ItemRange.data(buf, offset, count, Datatype.given(type), false);
      EnvelopeChecks.checkSend(own.user(), dest, tag);
      ProgressEngine progress = own.progress();
      progress.lock();
      try {
        Transfer send = own.user().send(dest, tag, data, false);
        awaitSuccess(progress, send);
        send.release();
      } finally {
        progress.unlock();
      }
    } catch (Fault fault) {
      throw binding.failed(comm, fault);
    }
  }

  /** The same for a receive. */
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
      if (needsOperation(type, source)) {
        return complete(receiving(comm, buf, offset, count, type, source, tag));
      }
      MessageData room = ItemRange.data(buf, offset, count, Datatype.given(type), true);
      EnvelopeChecks.checkReceive(own.user(), source, tag);
      ProgressEngine progress = own.progress();
      progress.lock();
      try {
        int bytes = own.user().receiveInline(source, tag, room);
        if (bytes >= 0) {
          return new Status(source, tag, bytes);
        }
        Transfer receive = own.user().receive(source, tag, room);
        awaitSuccess(progress, receive);
        Status status = new Status(receive.source(), receive.tag(), receive.bytes());
        receive.release();
        return status;
      } finally {
        progress.unlock();
      }
    } catch (Fault fault) {
      throw binding.failed(comm, fault);
    }
  }

  private static boolean needsOperation(Datatype type, int rank) {
    return rank == MPI.PROC_NULL || Datatype.given(type).holdsObjects();
  }

  private static void awaitSuccess(ProgressEngine progress, Transfer transfer) {
    if (!transfer.isDone()) {
      progress.await(transfer);
    }
    Fault failure = transfer.failure();
    if (failure != null) {
      throw failure;
    }
  }

  private static Status complete(RequestOperation operation) {
    operation.start();
    MPI.progress().await(operation);
    return operation.finish();
  }

  static SendOperation sending(
      Comm comm, Object buf, int offset, int count, Datatype type, int dest, int tag, Mode mode) {
    return new SendOperation(
        comm.context().user(),
        ItemRange.of(buf, offset, dest == MPI.PROC_NULL ? Math.min(count, 0) : count, type, false),
        dest,
        tag,
        mode);
  }

  static ReceiveOperation receiving(
      Comm comm, Object buf, int offset, int count, Datatype type, int source, int tag) {
    return new ReceiveOperation(
        comm.context().user(),
        ItemRange.of(buf, offset, source == MPI.PROC_NULL ? Math.min(count, 0) : count, type, true),
        source,
        tag,
        null);
  }

  /** Probes. With a {@code handle} the message is taken out of matching. */
  static @Nullable Status probe(
      Binding binding, Comm comm, int source, int tag, boolean waiting, @Nullable Message handle) {
    try {
      Channel channel = comm.context().user();
      EnvelopeChecks.checkReceive(channel, source, tag);
      AtomicReference<Status> found = new AtomicReference<>();
      ProgressTask task =
          () -> {
            UnexpectedMessage message = source == MPI.PROC_NULL ? null : channel.probe(source, tag);
            if (message == null && source != MPI.PROC_NULL) {
              return false;
            }
            found.set(message == null ? Status.ofNullProcess() : Status.of(message));
            if (handle != null) {
              handle.hold(comm, channel, message == null ? null : channel.take(source, tag));
            }
            return true;
          };
      if (waiting) {
        MPI.progress().await(task);
      } else {
        MPI.progress().test(task);
      }
      return found.get();
    } catch (Fault fault) {
      throw binding.failed(comm, fault);
    }
  }

  /** Starts the send first, since it may have to copy what the receive overwrites. */
  static Status exchange(SendOperation send, ReceiveOperation receive) {
    send.start();
    receive.start();
    MPI.progress().await(() -> send.advance() && receive.advance());
    send.finish();
    return receive.finish();
  }
}
