package mpi;

import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import org.jspecify.annotations.Nullable;

/** The point-to-point calls of {@link Comm} for mpiJava 1.2, whose buffers come with an offset. */
abstract class CommOldMessages extends CommMessages {
  CommOldMessages(@Nullable Context context) {
    super(context);
  }

  /** The mpiJava 1.2 form of {@link #send}. */
  public void Send(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    sendNow(buf, offset, count, type, dest, tag, Sending.Mode.STANDARD);
  }

  /**
   * The mpiJava 1.2 form of {@link #iSend}. It sends a copy, since programs for MPJ Express reuse
   * the array without waiting.
   */
  public Request Isend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.COPIED));
  }

  /** The mpiJava 1.2 form of {@link #sendInit}. */
  public Prequest Send_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** The mpiJava 1.2 form of {@link #bSend}. */
  public void Bsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    sendNow(buf, offset, count, type, dest, tag, Sending.Mode.BUFFERED);
  }

  /** The mpiJava 1.2 form of {@link #ibSend}. */
  public Request Ibsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.BUFFERED));
  }

  /** The mpiJava 1.2 form of {@link #bSendInit}. */
  public Prequest Bsend_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.BUFFERED));
  }

  /** The mpiJava 1.2 form of {@link #sSend}. */
  public void Ssend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    sendNow(buf, offset, count, type, dest, tag, Sending.Mode.SYNCHRONOUS);
  }

  /** The mpiJava 1.2 form of {@link #isSend}. */
  public Request Issend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.SYNCHRONOUS));
  }

  /** The mpiJava 1.2 form of {@link #sSendInit}. */
  public Prequest Ssend_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.SYNCHRONOUS));
  }

  /** The mpiJava 1.2 form of {@link #rSend}. */
  public void Rsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    sendNow(buf, offset, count, type, dest, tag, Sending.Mode.STANDARD);
  }

  /** The mpiJava 1.2 form of {@link #irSend}. It sends a copy too. */
  public Request Irsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return started(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.COPIED));
  }

  /** The mpiJava 1.2 form of {@link #rSendInit}. */
  public Prequest Rsend_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return prepared(() -> sending(buf, offset, count, type, dest, tag, Sending.Mode.STANDARD));
  }

  /** The mpiJava 1.2 form of {@link #recv}. */
  public Status Recv(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return receiveNow(buf, offset, count, type, source, tag);
  }

  /** The mpiJava 1.2 form of {@link #iRecv}. */
  public Request Irecv(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return started(() -> receiving(buf, offset, count, type, source, tag));
  }

  /** The mpiJava 1.2 form of {@link #recvInit}. */
  public Prequest Recv_init(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return prepared(() -> receiving(buf, offset, count, type, source, tag));
  }

  /** The mpiJava 1.2 form of {@link #sendRecv}. */
  public Status Sendrecv(
      Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      int dest,
      int sendtag,
      Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype,
      int source,
      int recvtag) {
    try {
      return exchange(
          sending(sendbuf, sendoffset, sendcount, sendtype, dest, sendtag, Sending.Mode.STANDARD),
          receiving(recvbuf, recvoffset, recvcount, recvtype, source, recvtag));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** The mpiJava 1.2 form of {@link #sendRecvReplace}. */
  public Status Sendrecv_replace(
      Object buf,
      int offset,
      int count,
      Datatype type,
      int dest,
      int sendtag,
      int source,
      int recvtag) {
    try {
      return exchange(
          sending(buf, offset, count, type, dest, sendtag, Sending.Mode.COPIED),
          receiving(buf, offset, count, type, source, recvtag));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** The mpiJava 1.2 form of {@link #probe}. */
  public Status Probe(int source, int tag) {
    return probe(source, tag);
  }

  /** The mpiJava 1.2 form of {@link #iProbe}. */
  public @Nullable Status Iprobe(int source, int tag) {
    return iProbe(source, tag);
  }

  /** The mpiJava 1.2 form of {@link #pack}. */
  public int Pack(
      Object inbuf, int offset, int incount, Datatype type, byte[] outbuf, int position) {
    return packAt(inbuf, offset, incount, type, outbuf, position);
  }

  /** The mpiJava 1.2 form of {@link #unpack}. */
  public int Unpack(
      byte[] inbuf, int position, Object outbuf, int offset, int outcount, Datatype type) {
    return unpackAt(inbuf, position, outbuf, offset, outcount, type);
  }

  /** The mpiJava 1.2 form of {@link #packSize}. */
  public int Pack_size(int incount, Datatype type) {
    return packSize(incount, type);
  }

  /** MPJ Express's form of {@link #pack}. */
  public int Pack(
      Object inbuf, int offset, int incount, Datatype type, mpjbuf.Buffer outbuf, int position) {
    return packAt(inbuf, offset, incount, type, outbuf.array(), position);
  }

  /** MPJ Express's form of {@link #unpack}. */
  public int Unpack(
      mpjbuf.Buffer inbuf, int position, Object outbuf, int offset, int outcount, Datatype type) {
    return unpackAt(inbuf.array(), position, outbuf, offset, outcount, type);
  }
}
