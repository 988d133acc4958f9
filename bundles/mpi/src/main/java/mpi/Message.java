package mpi;

import static java.util.Objects.requireNonNull;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.UnexpectedMessage;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A message that a probe has taken out of matching, so that only this handle can receive it. */
public final class Message {
  private @Nullable Comm comm;
  private @Nullable Channel channel;
  private @Nullable UnexpectedMessage message;

  public Message() {}

  /** Tells whether it holds no message. */
  public boolean isNull() {
    return comm == null;
  }

  /** Tells whether it comes from a probe of {@link MPI#PROC_NULL}. */
  public boolean isNoProc() {
    return comm != null && message == null;
  }

  /** Waits for a message and takes it. */
  public Status mProbe(int source, int tag, Comm comm) {
    return requireNonNull(PointToPoint.probe(OPEN_MPI, comm, source, tag, true, this));
  }

  /** Takes a message, or returns null if none has come. */
  public @Nullable Status imProbe(int source, int tag, Comm comm) {
    return PointToPoint.probe(OPEN_MPI, comm, source, tag, false, this);
  }

  /** Receives the message, and becomes a null handle. */
  public Status mRecv(Object buf, int count, Datatype type) {
    return receive(buf, count, type).waitStatus();
  }

  /** Starts to receive the message, and becomes a null handle. */
  public Request imRecv(Buffer buf, int count, Datatype type) {
    return receive(buf, count, type);
  }

  void hold(Comm owner, Channel from, @Nullable UnexpectedMessage taken) {
    comm = owner;
    channel = from;
    message = taken;
  }

  private Request receive(Object buf, int count, Datatype type) {
    Comm owner = comm;
    if (owner == null) {
      throw OPEN_MPI.failed(new Fault(ErrorClass.REQUEST, "the message is null"));
    }
    try {
      int source = message == null ? MPI.PROC_NULL : MPI.ANY_SOURCE;
      Request request =
          new Request(
              owner,
              new ReceiveOperation(
                  requireNonNull(channel),
                  ItemRange.of(buf, 0, count, type, true),
                  source,
                  MPI.ANY_TAG,
                  message),
              true);
      comm = null;
      message = null;
      return request;
    } catch (Fault fault) {
      throw OPEN_MPI.failed(owner, fault);
    }
  }
}
