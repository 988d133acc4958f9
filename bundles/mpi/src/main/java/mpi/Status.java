package mpi;

import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.UnexpectedMessage;

/** What a receive or a probe found. */
public final class Status {
  /** The sender's rank. The fields are public for mpiJava 1.2. */
  public int source;

  public int tag;

  /** The request's place in the array of a call that completes several. */
  public int index = MPI.UNDEFINED;

  int error;
  boolean cancelled;

  /** How many objects the message has, if it is one of objects. */
  int objects;

  private long bytes;

  public Status() {
    this(MPI.ANY_SOURCE, MPI.ANY_TAG, 0);
  }

  Status(int source, int tag, long bytes) {
    this.source = source;
    this.tag = tag;
    this.bytes = bytes;
  }

  static Status ofNullProcess() {
    return new Status(MPI.PROC_NULL, MPI.ANY_TAG, 0);
  }

  static Status of(UnexpectedMessage message) {
    Status status = new Status(message.source(), message.tag(), message.bytes());
    status.objects = message.head();
    return status;
  }

  private long amount(Datatype type) {
    return type.holdsObjects() ? objects : bytes;
  }

  private static int narrow(long count) {
    return count < 0 || count > Integer.MAX_VALUE ? MPI.UNDEFINED : (int) count;
  }

  /** Returns the number of items, or {@link MPI#UNDEFINED} if it is not whole. */
  public int getCount(Datatype datatype) {
    return count(OPEN_MPI, datatype);
  }

  private int count(Binding binding, Datatype datatype) {
    try {
      long size = Datatype.given(datatype).layout().size();
      long amount = amount(datatype);
      return size == 0 ? 0 : narrow(amount % size == 0 ? amount / size : -1);
    } catch (Fault fault) {
      throw binding.failed(fault);
    }
  }

  /** Returns the number of primitives, or {@link MPI#UNDEFINED} if it is not whole. */
  public int getElements(Datatype datatype) {
    return narrow(getElementsX(datatype).getCount());
  }

  /** As {@link #getElements}, for any number. */
  public Count getElementsX(Datatype datatype) {
    return new Count(OPEN_MPI.get(() -> elements(datatype)));
  }

  private long elements(Datatype datatype) {
    long elements = Datatype.given(datatype).layout().elementsIn(amount(datatype));
    return elements < 0 ? MPI.UNDEFINED : elements;
  }

  /** Sets what {@link #getElements} returns for that type. */
  public void setElements(Datatype datatype, int count) {
    setElementsX(datatype, new Count(count));
  }

  /** As {@link #setElements}, for any number. */
  public void setElementsX(Datatype datatype, Count count) {
    try {
      Buffers.checkCount(count.getCount());
      bytes = Datatype.given(datatype).layout().bytesOf(count.getCount());
      objects = (int) bytes;
    } catch (Fault fault) {
      throw OPEN_MPI.failed(fault);
    }
  }

  public boolean isCancelled() {
    return cancelled;
  }

  public void setCancelled(boolean flag) {
    cancelled = flag;
  }

  public int getSource() {
    return source;
  }

  public int getTag() {
    return tag;
  }

  /** Returns {@link MPI#SUCCESS}, or the class of the error. */
  public int getError() {
    return error;
  }

  public int getIndex() {
    return index;
  }

  public int Get_count(Datatype datatype) {
    return count(MPI_JAVA, datatype);
  }

  public int Get_elements(Datatype datatype) {
    return narrow(MPI_JAVA.get(() -> elements(datatype)));
  }

  /** The mpiJava 1.2 form of {@link #isCancelled}. */
  public boolean Test_cancelled() {
    return cancelled;
  }

  /** Does nothing. MPJ Express has it. */
  public void free() {}
}
