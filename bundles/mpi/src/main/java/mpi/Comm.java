package mpi;

import static io.weft.mpi.spi.Collective.*;
import static java.util.Objects.requireNonNull;
import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;
import static mpi.CollectiveArguments.*;
import static mpi.PointToPoint.receiving;
import static mpi.PointToPoint.sending;
import static mpi.SendOperation.Mode.BUFFERED;
import static mpi.SendOperation.Mode.COPIED;
import static mpi.SendOperation.Mode.STANDARD;
import static mpi.SendOperation.Mode.SYNCHRONOUS;

import io.weft.mpi.coll.BlockBuffer.Spec;
import io.weft.mpi.coll.Collectives;
import io.weft.mpi.coll.Neighbourhood;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.ContextFactory;
import io.weft.mpi.spi.Collective;
import java.nio.Buffer;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A group of processes, or two, with messages that no other communicator can see. Each collective
 * has a non-blocking form, such as {@link #iBarrier}, which starts it and returns a request.
 */
public class Comm implements Freeable, Cloneable {
  /** For {@link Intracomm#splitType}: the processes of one host. */
  public static final int TYPE_SHARED = 0;

  private static final AttributeCache.Keys KEYS = new AttributeCache.Keys();

  volatile @Nullable Context context;

  /** Null until the program sets one. */
  @Nullable Errhandler errhandler;

  private final AttributeCache attributes = new AttributeCache(KEYS);
  private Map<String, String> hints = Map.of();
  private String name = "";
  private @Nullable Request request;
  private @Nullable Collectives collectives;

  Comm(@Nullable Context context) {
    this.context = context;
  }

  final void open(Context opened, String predefinedName) {
    context = opened;
    collectives = null;
    name = predefinedName;
  }

  final Context context() {
    MPI.session();
    Context current = context;
    if (current == null) {
      throw new Fault(
          ErrorClass.COMM, "the communicator is null, has been freed, or waits for its iDup");
    }
    return current;
  }

  /** Calls {@link io.weft.mpi.engine.MpiEngine#confirm} for the remote group. */
  final void confirm(boolean lostOnly) {
    Context current = context;
    if (current != null && MPI.isRunning()) {
      MPI.engine().confirm(current.remote(), lostOnly);
    }
  }

  static String shortened(String name) {
    return name.substring(0, Math.min(name.length(), MPI.MAX_OBJECT_NAME - 1));
  }

  final int rank() {
    return context().rank();
  }

  final int size() {
    return context().local().size();
  }

  /** Applies the error handler, or {@code byDefault} if none is set, and returns what to throw. */
  final MPIException handle(Fault fault, Errhandler byDefault) {
    confirm(true);
    Errhandler handler =
        errhandler == null && context == null ? MPI.COMM_WORLD.errhandler : errhandler;
    return (handler != null ? handler : byDefault).apply(fault);
  }

  /** Gives a new communicator the error handler of this one, and returns it. */
  final <T extends Comm> T child(T made) {
    made.errhandler = errhandler;
    return made;
  }

  private void copyTo(Comm copy) {
    copy.errhandler = errhandler;
    copy.attributes.copyFrom(attributes);
    copy.hints = hints;
  }

  /** Makes a null communicator a duplicate of this one. */
  final <T extends Comm> T dupInto(T blank) {
    copyTo(blank);
    blank.context = OPEN_MPI.get(this, () -> ContextFactory.dup(context()));
    return blank;
  }

  /** The same without waiting. */
  final <T extends Comm> T dupLaterInto(T blank) {
    copyTo(blank);
    ((Comm) blank).request =
        OPEN_MPI.get(
            this,
            () ->
                new Request(
                    this, ContextFactory.dupLater(context(), made -> blank.context = made)));
    return blank;
  }

  @Override
  public Comm clone() {
    return dup();
  }

  /** Returns a communicator with the same groups, topology and attributes. It is collective. */
  public Comm dup() {
    return dupInto(new Comm(null));
  }

  /** Starts a {@link #dup}. The result can be used once its {@link #getRequest} is complete. */
  public Comm iDup() {
    return dupLaterInto(new Comm(null));
  }

  /** As {@link #dup}, with other hints. */
  public Comm dupWithInfo(Info info) {
    Comm copy = dup();
    copy.setInfo(info);
    return copy;
  }

  /** Returns the request of the {@link #iDup} that made this, or null. */
  public final @Nullable Request getRequest() {
    return request;
  }

  public final int getSize() {
    try {
      return size();
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  public final int getRank() {
    try {
      return rank();
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  public final Group getGroup() {
    return OPEN_MPI.get(this, () -> new Group(context().local()));
  }

  public final boolean isInter() {
    return OPEN_MPI.get(this, () -> context().isInter());
  }

  /**
   * Returns {@link MPI#IDENT}, {@link MPI#CONGRUENT} if only the contexts differ, {@link
   * MPI#SIMILAR} if the order does too, or {@link MPI#UNEQUAL}.
   */
  public static int compare(Comm comm1, Comm comm2) {
    return OPEN_MPI.get(() -> compareContexts(comm1, comm2));
  }

  private static int compareContexts(Comm comm1, Comm comm2) {
    Context first = comm1.context();
    Context second = comm2.context();
    int groups =
        Math.max(
            Group.compare(first.local(), second.local()),
            Group.compare(first.remote(), second.remote()));
    return first.equals(second) ? MPI.IDENT : Math.max(MPI.CONGRUENT, groups);
  }

  @Override
  public final void free() {
    OPEN_MPI.run(this, this::release);
  }

  private void release() {
    freeable().close();
    context = null;
  }

  private Context freeable() {
    if (equals(MPI.COMM_WORLD) || equals(MPI.COMM_SELF)) {
      throw new Fault(ErrorClass.COMM, "cannot free a predefined communicator");
    }
    return context();
  }

  /** Waits until all of its processes have called this, and frees it. */
  public final void disconnect() {
    OPEN_MPI.run(this, () -> ContextFactory.barrier(freeable()));
    confirm(false);
    free();
  }

  public final boolean isNull() {
    return context == null && (request == null || request.isNull());
  }

  /** Sets the hints. They are kept, and change nothing. */
  public final void setInfo(Info info) {
    hints = Info.hints(info);
  }

  public final Info getInfo() {
    return new Info(hints);
  }

  public final void setName(String name) {
    this.name = shortened(name);
  }

  /** Returns its name, which is empty until one is set. */
  public final String getName() {
    return name;
  }

  /**
   * Joins the group of {@code localComm} to another, whose leader is {@code remoteLeader} in this
   * communicator.
   */
  public final Intercomm createIntercomm(
      Comm localComm, int localLeader, int remoteLeader, int tag) {
    return OPEN_MPI.get(this, () -> newIntercomm(localComm, localLeader, remoteLeader, tag));
  }

  private Intercomm newIntercomm(Comm localComm, int localLeader, int remoteLeader, int tag) {
    Context local = localComm.context();
    if (local.isInter()) {
      throw new Fault(ErrorClass.COMM, "the local communicator has two groups");
    }
    EnvelopeChecks.checkRank(localLeader, local.local().size());
    EnvelopeChecks.checkTag(tag);
    Supplier<Context> via =
        () -> {
          EnvelopeChecks.checkRank(remoteLeader, context().remote().size());
          return context();
        };
    return localComm.child(
        new Intercomm(ContextFactory.bridge(local, localLeader, via, remoteLeader, tag)));
  }

  /** Returns a new key for attributes. */
  public static int createKeyval() {
    return KEYS.create();
  }

  public static void freeKeyval(int keyval) {
    OPEN_MPI.run(() -> KEYS.free(keyval));
  }

  /** Caches a copy of a value, which a duplicate inherits. */
  public void setAttr(int keyval, @Nullable Object value) {
    OPEN_MPI.run(this, () -> attributes.set(keyval, value));
  }

  /** Returns a cached value, or null if there is none. */
  public @Nullable Object getAttr(int keyval) {
    return OPEN_MPI.get(this, () -> attribute(keyval));
  }

  private @Nullable Object attribute(int keyval) {
    context();
    return switch (keyval) {
      case MPI.TAG_UB -> Integer.MAX_VALUE;
      case MPI.HOST -> MPI.PROC_NULL;
      case MPI.IO -> MPI.ANY_SOURCE;
      case MPI.WTIME_IS_GLOBAL -> false;
      case MPI.APPNUM -> 0;
      case MPI.LASTUSEDCODE -> MPI.ERR_LASTCODE;
      case MPI.UNIVERSE_SIZE -> MPI.engine().job().size();
      default -> attributes.get(keyval);
    };
  }

  public void deleteAttr(int keyval) {
    OPEN_MPI.run(this, () -> attributes.delete(keyval));
  }

  /** Ends every rank of the job, with that exit status. */
  public final void abort(int errorcode) {
    OPEN_MPI.run(this, () -> abortJob(errorcode));
  }

  private static void abortJob(int errorcode) {
    MPI.engine().job().abort(errorcode, "aborted with code " + errorcode);
  }

  /** Says what errors do from now on, here and in the communicators made from this one. */
  public final void setErrhandler(Errhandler errhandler) {
    OPEN_MPI.run(this, () -> install(errhandler));
  }

  private void install(Errhandler errhandler) {
    if (errhandler == null) {
      throw new Fault(ErrorClass.ARG, "the error handler is null");
    }
    this.errhandler = errhandler;
  }

  public final Errhandler getErrhandler() {
    return errhandler != null ? errhandler : MPI.ERRORS_ARE_FATAL;
  }

  /** Gives the handler an error. It returns if the handler is not fatal. */
  public void callErrhandler(int errorCode) {
    var _ =
        getErrhandler()
            .apply(new Fault(ErrorClass.of(errorCode), "the program raised error " + errorCode));
  }

  /** The mpiJava 1.2 form of {@link #getSize}. As in MPJ Express, it outlasts the job. */
  public int Size() {
    Context known = context;
    return known != null ? known.local().size() : MPI_JAVA.get(this, this::size);
  }

  /** The mpiJava 1.2 form of {@link #getRank}. As in MPJ Express, it outlasts the job. */
  public int Rank() {
    Context known = context;
    return known != null ? known.rank() : MPI_JAVA.get(this, this::rank);
  }

  /** The mpiJava 1.2 form of {@link #getGroup}. */
  public Group Group() {
    return MPI_JAVA.get(this, () -> new Group(context().local()));
  }

  public static int Compare(Comm comm1, Comm comm2) {
    return MPI_JAVA.get(() -> compareContexts(comm1, comm2));
  }

  public void Free() {
    MPI_JAVA.run(this, this::release);
  }

  public boolean Is_null() {
    return isNull();
  }

  /** The mpiJava 1.2 form of {@link #isInter}. */
  public boolean Test_inter() {
    return MPI_JAVA.get(this, () -> context().isInter());
  }

  public Intercomm Create_intercomm(Comm localComm, int localLeader, int remoteLeader, int tag) {
    return MPI_JAVA.get(this, () -> newIntercomm(localComm, localLeader, remoteLeader, tag));
  }

  /** The mpiJava 1.2 form of {@link #deleteAttr}. */
  public void Attr_delete(int keyval) {
    MPI_JAVA.run(this, () -> attributes.delete(keyval));
  }

  public void Abort(int errorcode) {
    MPI_JAVA.run(this, () -> abortJob(errorcode));
  }

  /** The mpiJava 1.2 form of {@link #setErrhandler}. */
  public void Errhandler_set(Errhandler errhandler) {
    MPI_JAVA.run(this, () -> install(errhandler));
  }

  /** The mpiJava 1.2 form of {@link #getErrhandler}. */
  public Errhandler Errorhandler_get() {
    return getErrhandler();
  }

  /** Returns an attribute that is a number, such as {@link MPI#TAG_UB}, or else null. */
  public @Nullable Integer Attr_get(int keyval) {
    return switch (MPI_JAVA.get(this, () -> attribute(keyval))) {
      case Integer number -> number;
      case Boolean flag -> flag ? 1 : 0;
      case null, default -> null;
    };
  }

  // Point-to-point calls.

  /** Makes a standard send, which may wait for the receive. */
  public void send(Object buf, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(OPEN_MPI, this, buf, 0, count, type, dest, tag, STANDARD);
  }

  /** Starts a {@link #send}. */
  public Request iSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return startSend(OPEN_MPI, buf, 0, count, type, dest, tag, STANDARD);
  }

  /** The same from an array, which Open MPI does not take. */
  public Request iSend(Object buf, int count, Datatype type, int dest, int tag) {
    return startSend(OPEN_MPI, buf, 0, count, type, dest, tag, STANDARD);
  }

  /** Prepares a {@link #send} that can be started many times. */
  public Prequest sendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return initRequest(OPEN_MPI, () -> sending(this, buf, 0, count, type, dest, tag, STANDARD));
  }

  /** Makes a send from a copy, which never waits. */
  public void bSend(Object buf, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(OPEN_MPI, this, buf, 0, count, type, dest, tag, BUFFERED);
  }

  /** Starts a {@link #bSend}. */
  public Request ibSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return startSend(OPEN_MPI, buf, 0, count, type, dest, tag, BUFFERED);
  }

  /** Prepares a {@link #bSend} that can be started many times. */
  public Prequest bSendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return initRequest(OPEN_MPI, () -> sending(this, buf, 0, count, type, dest, tag, BUFFERED));
  }

  /** Makes a send that ends once a receive has matched it. */
  public void sSend(Object buf, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(OPEN_MPI, this, buf, 0, count, type, dest, tag, SYNCHRONOUS);
  }

  /** Starts a {@link #sSend}. */
  public Request isSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return startSend(OPEN_MPI, buf, 0, count, type, dest, tag, SYNCHRONOUS);
  }

  /** Prepares a {@link #sSend} that can be started many times. */
  public Prequest sSendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return initRequest(OPEN_MPI, () -> sending(this, buf, 0, count, type, dest, tag, SYNCHRONOUS));
  }

  /** Makes a send whose receive has been posted. */
  public void rSend(Object buf, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(OPEN_MPI, this, buf, 0, count, type, dest, tag, STANDARD);
  }

  /** Starts a {@link #rSend}. */
  public Request irSend(Buffer buf, int count, Datatype type, int dest, int tag) {
    return startSend(OPEN_MPI, buf, 0, count, type, dest, tag, STANDARD);
  }

  /** Prepares a {@link #rSend} that can be started many times. */
  public Prequest rSendInit(Buffer buf, int count, Datatype type, int dest, int tag) {
    return initRequest(OPEN_MPI, () -> sending(this, buf, 0, count, type, dest, tag, STANDARD));
  }

  /** Waits for a message of at most {@code count} items. */
  public Status recv(Object buf, int count, Datatype type, int source, int tag) {
    return PointToPoint.receive(OPEN_MPI, this, buf, 0, count, type, source, tag);
  }

  /** Starts a {@link #recv}. */
  public Request iRecv(Buffer buf, int count, Datatype type, int source, int tag) {
    return startReceive(OPEN_MPI, buf, 0, count, type, source, tag);
  }

  /** The same into an array, which Open MPI does not take. */
  public Request iRecv(Object buf, int count, Datatype type, int source, int tag) {
    return startReceive(OPEN_MPI, buf, 0, count, type, source, tag);
  }

  /** Prepares a {@link #recv} that can be started many times. */
  public Prequest recvInit(Buffer buf, int count, Datatype type, int source, int tag) {
    return initRequest(OPEN_MPI, () -> receiving(this, buf, 0, count, type, source, tag));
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
      return PointToPoint.exchange(
          sending(this, sendbuf, 0, sendcount, sendtype, dest, sendtag, STANDARD),
          receiving(this, recvbuf, 0, recvcount, recvtype, source, recvtag));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  /** Sends a buffer's items, and receives others in their place. */
  public Status sendRecvReplace(
      Object buf, int count, Datatype type, int dest, int sendtag, int source, int recvtag) {
    try {
      return PointToPoint.exchange(
          sending(this, buf, 0, count, type, dest, sendtag, COPIED),
          receiving(this, buf, 0, count, type, source, recvtag));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  /** Waits for a message, and describes it without receiving it. */
  public Status probe(int source, int tag) {
    return requireNonNull(PointToPoint.probe(OPEN_MPI, this, source, tag, true, null));
  }

  /** As {@link #probe}, but returns null instead of waiting. */
  public @Nullable Status iProbe(int source, int tag) {
    return PointToPoint.probe(OPEN_MPI, this, source, tag, false, null);
  }

  /** Packs items at a position, and returns the position after them. */
  public int pack(Object inbuf, int incount, Datatype type, byte[] outbuf, int position) {
    return OPEN_MPI.get(this, () -> Packing.pack(this, inbuf, 0, incount, type, outbuf, position));
  }

  /** Unpacks items from a position, and returns the position after them. */
  public int unpack(byte[] inbuf, int position, Object outbuf, int outcount, Datatype type) {
    return OPEN_MPI.get(
        this, () -> Packing.unpack(this, inbuf, position, outbuf, 0, outcount, type));
  }

  /** Returns how many bytes {@link #pack} writes. That is not known for objects. */
  public int packSize(int incount, Datatype type) {
    return OPEN_MPI.get(this, () -> Packing.size(incount, type));
  }

  private Request startSend(
      Binding binding,
      Object buf,
      int offset,
      int count,
      Datatype type,
      int dest,
      int tag,
      SendOperation.Mode mode) {
    try {
      return new Request(this, sending(this, buf, offset, count, type, dest, tag, mode), true);
    } catch (Fault fault) {
      throw binding.failed(this, fault);
    }
  }

  private Request startReceive(
      Binding binding, Object buf, int offset, int count, Datatype type, int source, int tag) {
    try {
      return new Request(this, receiving(this, buf, offset, count, type, source, tag), true);
    } catch (Fault fault) {
      throw binding.failed(this, fault);
    }
  }

  private Prequest initRequest(Binding binding, Supplier<RequestOperation> operation) {
    return binding.get(this, () -> new Prequest(this, operation.get()));
  }

  // Point-to-point calls of mpiJava 1.2, whose buffers come with an offset.

  public void Send(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(MPI_JAVA, this, buf, offset, count, type, dest, tag, STANDARD);
  }

  /**
   * The mpiJava 1.2 form of {@link #iSend}. It sends a copy, since programs for MPJ Express reuse
   * the array without waiting.
   */
  public Request Isend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return startSend(MPI_JAVA, buf, offset, count, type, dest, tag, COPIED);
  }

  public Prequest Send_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return initRequest(
        MPI_JAVA, () -> sending(this, buf, offset, count, type, dest, tag, STANDARD));
  }

  public void Bsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(MPI_JAVA, this, buf, offset, count, type, dest, tag, BUFFERED);
  }

  public Request Ibsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return startSend(MPI_JAVA, buf, offset, count, type, dest, tag, BUFFERED);
  }

  public Prequest Bsend_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return initRequest(
        MPI_JAVA, () -> sending(this, buf, offset, count, type, dest, tag, BUFFERED));
  }

  public void Ssend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(MPI_JAVA, this, buf, offset, count, type, dest, tag, SYNCHRONOUS);
  }

  public Request Issend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return startSend(MPI_JAVA, buf, offset, count, type, dest, tag, SYNCHRONOUS);
  }

  public Prequest Ssend_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return initRequest(
        MPI_JAVA, () -> sending(this, buf, offset, count, type, dest, tag, SYNCHRONOUS));
  }

  public void Rsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    PointToPoint.send(MPI_JAVA, this, buf, offset, count, type, dest, tag, STANDARD);
  }

  /** The mpiJava 1.2 form of {@link #irSend}. It sends a copy too. */
  public Request Irsend(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return startSend(MPI_JAVA, buf, offset, count, type, dest, tag, COPIED);
  }

  public Prequest Rsend_init(Object buf, int offset, int count, Datatype type, int dest, int tag) {
    return initRequest(
        MPI_JAVA, () -> sending(this, buf, offset, count, type, dest, tag, STANDARD));
  }

  public Status Recv(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return PointToPoint.receive(MPI_JAVA, this, buf, offset, count, type, source, tag);
  }

  public Request Irecv(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return startReceive(MPI_JAVA, buf, offset, count, type, source, tag);
  }

  public Prequest Recv_init(Object buf, int offset, int count, Datatype type, int source, int tag) {
    return initRequest(MPI_JAVA, () -> receiving(this, buf, offset, count, type, source, tag));
  }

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
      return PointToPoint.exchange(
          sending(this, sendbuf, sendoffset, sendcount, sendtype, dest, sendtag, STANDARD),
          receiving(this, recvbuf, recvoffset, recvcount, recvtype, source, recvtag));
    } catch (Fault fault) {
      throw MPI_JAVA.failed(this, fault);
    }
  }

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
      return PointToPoint.exchange(
          sending(this, buf, offset, count, type, dest, sendtag, COPIED),
          receiving(this, buf, offset, count, type, source, recvtag));
    } catch (Fault fault) {
      throw MPI_JAVA.failed(this, fault);
    }
  }

  public Status Probe(int source, int tag) {
    return requireNonNull(PointToPoint.probe(MPI_JAVA, this, source, tag, true, null));
  }

  public @Nullable Status Iprobe(int source, int tag) {
    return PointToPoint.probe(MPI_JAVA, this, source, tag, false, null);
  }

  public int Pack(
      Object inbuf, int offset, int incount, Datatype type, byte[] outbuf, int position) {
    return MPI_JAVA.get(
        this, () -> Packing.pack(this, inbuf, offset, incount, type, outbuf, position));
  }

  public int Unpack(
      byte[] inbuf, int position, Object outbuf, int offset, int outcount, Datatype type) {
    return MPI_JAVA.get(
        this, () -> Packing.unpack(this, inbuf, position, outbuf, offset, outcount, type));
  }

  public int Pack_size(int incount, Datatype type) {
    return MPI_JAVA.get(this, () -> Packing.size(incount, type));
  }

  /** MPJ Express's form of {@link #pack}. */
  public int Pack(
      Object inbuf, int offset, int incount, Datatype type, mpjbuf.Buffer outbuf, int position) {
    return MPI_JAVA.get(
        this, () -> Packing.pack(this, inbuf, offset, incount, type, outbuf.array(), position));
  }

  /** MPJ Express's form of {@link #unpack}. */
  public int Unpack(
      mpjbuf.Buffer inbuf, int position, Object outbuf, int offset, int outcount, Datatype type) {
    return MPI_JAVA.get(
        this, () -> Packing.unpack(this, inbuf.array(), position, outbuf, offset, outcount, type));
  }

  // Collective calls.

  final Collectives collectives() {
    Context context = context();
    if (collectives == null) {
      collectives = new Collectives(context, MPI.session().algorithms);
    }
    return collectives;
  }

  /** Runs a collective of Open MPI's bindings to its end. */
  final void run(CollectiveCall operation) {
    try {
      Collectives coll = collectives();
      coll.run(operation.prepare(coll));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  /** As {@link #run}, without a lambda. */
  final void runReduction(
      Collective collective,
      int root,
      boolean inPlace,
      @Nullable Object in,
      @Nullable Object out,
      int count,
      Datatype type,
      Op op) {
    try {
      Collectives coll = collectives();
      coll.run(reduction(coll, collective, root, inPlace, in, out, count, type, op));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  final Request start(CollectiveCall operation) {
    return OPEN_MPI.get(this, () -> new Request(this, operation.prepare(collectives())));
  }

  // The barrier, and collectives that have a root.

  /** Returns when every rank has called it. */
  public void barrier() {
    try {
      collectives().run(barrierOf(collectives()));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  public Request iBarrier() {
    return start(coll -> barrierOf(coll));
  }

  /** Copies the root's items to every other rank. */
  public void bcast(@Nullable Object buf, int count, Datatype type, int root) {
    try {
      collectives().run(broadcast(collectives(), buf, 0, count, type, root));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  public Request iBcast(@Nullable Buffer buf, int count, Datatype type, int root) {
    return start(coll -> broadcast(coll, buf, 0, count, type, root));
  }

  /** Brings each rank's items to the root, in the order of the ranks. */
  public void gather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root) {
    run(gatherOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype), root));
  }

  public Request iGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root) {
    return start(
        gatherOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype), root));
  }

  /** Gathers in place: the root's own items are already where they belong in {@code buf}. */
  public void gather(@Nullable Object buf, int count, Datatype type, int root) {
    run(gatherOf(null, even(buf, count, type), root));
  }

  public Request iGather(@Nullable Buffer buf, int count, Datatype type, int root) {
    return start(gatherOf(null, even(buf, count, type), root));
  }

  /** Gathers a count from each rank, at displacements in extents of {@code recvtype}. */
  public void gatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype,
      int root) {
    Spec in = even(sendbuf, sendcount, sendtype);
    Spec out = placed(recvbuf, recvcounts, displs, recvtype);
    run(gatherOf(in, out, root));
  }

  public Request iGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype,
      int root) {
    Spec in = even(sendbuf, sendcount, sendtype);
    Spec out = placed(recvbuf, recvcounts, displs, recvtype);
    return start(gatherOf(in, out, root));
  }

  /** The root's call of a {@code gatherv} in place. */
  public void gatherv(
      @Nullable Object recvbuf, int[] recvcounts, int[] displs, Datatype recvtype, int root) {
    run(inPlaceGathervOf(placed(recvbuf, recvcounts, displs, recvtype), root));
  }

  public Request iGatherv(
      @Nullable Buffer recvbuf, int[] recvcounts, int[] displs, Datatype recvtype, int root) {
    return start(inPlaceGathervOf(placed(recvbuf, recvcounts, displs, recvtype), root));
  }

  /** Another rank's call of a {@code gatherv}. */
  public void gatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root) {
    run(gatherOf(even(sendbuf, sendcount, sendtype), NOT_FOR_ROOT, root));
  }

  public Request iGatherv(@Nullable Buffer sendbuf, int sendcount, Datatype sendtype, int root) {
    return start(gatherOf(even(sendbuf, sendcount, sendtype), NOT_FOR_ROOT, root));
  }

  /** Gives each rank its share of the root's items. */
  public void scatter(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root) {
    run(scatterOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype), root));
  }

  public Request iScatter(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root) {
    return start(
        scatterOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype), root));
  }

  /** Scatters in place: the root's own share stays where it is in {@code buf}. */
  public void scatter(@Nullable Object buf, int count, Datatype type, int root) {
    run(scatterOf(even(buf, count, type), null, root));
  }

  public Request iScatter(@Nullable Buffer buf, int count, Datatype type, int root) {
    return start(scatterOf(even(buf, count, type), null, root));
  }

  /** Scatters a count to each rank, from displacements in extents of {@code sendtype}. */
  public void scatterv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] displs,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root) {
    Spec in = placed(sendbuf, sendcounts, displs, sendtype);
    Spec out = even(recvbuf, recvcount, recvtype);
    run(scatterOf(in, out, root));
  }

  public Request iScatterv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] displs,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root) {
    Spec in = placed(sendbuf, sendcounts, displs, sendtype);
    Spec out = even(recvbuf, recvcount, recvtype);
    return start(scatterOf(in, out, root));
  }

  /** The root's call of a {@code scatterv} in place. */
  public void scatterv(
      @Nullable Object sendbuf, int[] sendcounts, int[] displs, Datatype sendtype, int root) {
    run(inPlaceScattervOf(placed(sendbuf, sendcounts, displs, sendtype), root));
  }

  public Request iScatterv(
      @Nullable Buffer sendbuf, int[] sendcounts, int[] displs, Datatype sendtype, int root) {
    return start(inPlaceScattervOf(placed(sendbuf, sendcounts, displs, sendtype), root));
  }

  /** Another rank's call of a {@code scatterv}. */
  public void scatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root) {
    run(scatterOf(NOT_FOR_ROOT, even(recvbuf, recvcount, recvtype), root));
  }

  public Request iScatterv(@Nullable Buffer recvbuf, int recvcount, Datatype recvtype, int root) {
    return start(scatterOf(NOT_FOR_ROOT, even(recvbuf, recvcount, recvtype), root));
  }

  // Collectives in which every rank sends to all.

  /** Brings each rank's items to every rank, in the order of the ranks. */
  public void allGather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype) {
    run(allgatherOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  public Request iAllGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype) {
    return start(
        allgatherOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  /** The same in place: each rank's own items are already where they belong in {@code buf}. */
  public void allGather(@Nullable Object buf, int count, Datatype type) {
    run(allgatherOf(null, even(buf, count, type)));
  }

  public Request iAllGather(@Nullable Buffer buf, int count, Datatype type) {
    return start(allgatherOf(null, even(buf, count, type)));
  }

  /** Brings a count from each rank to every rank, at displacements in extents. */
  public void allGatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype) {
    run(
        allgatherOf(
            even(sendbuf, sendcount, sendtype), placed(recvbuf, recvcounts, displs, recvtype)));
  }

  public Request iAllGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype) {
    return start(
        allgatherOf(
            even(sendbuf, sendcount, sendtype), placed(recvbuf, recvcounts, displs, recvtype)));
  }

  /** The same in place: each rank's own items are already where they belong. */
  public void allGatherv(
      @Nullable Object recvbuf, int[] recvcounts, int[] displs, Datatype recvtype) {
    run(allgatherOf(null, placed(recvbuf, recvcounts, displs, recvtype)));
  }

  public Request iAllGatherv(
      @Nullable Buffer recvbuf, int[] recvcounts, int[] displs, Datatype recvtype) {
    return start(allgatherOf(null, placed(recvbuf, recvcounts, displs, recvtype)));
  }

  /** Sends block j of rank i to rank j, where it becomes block i. */
  public void allToAll(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype) {
    run(alltoallOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  public Request iAllToAll(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype) {
    return start(
        alltoallOf(even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  /** An {@code allToAll} with a count for each block, and a displacement in extents. */
  public void allToAllv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype) {
    Spec in = placed(sendbuf, sendcounts, sdispls, sendtype);
    Spec out = placed(recvbuf, recvcounts, rdispls, recvtype);
    run(alltoallOf(in, out));
  }

  public Request iAllToAllv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype) {
    Spec in = placed(sendbuf, sendcounts, sdispls, sendtype);
    Spec out = placed(recvbuf, recvcounts, rdispls, recvtype);
    return start(alltoallOf(in, out));
  }

  /** An {@code allToAll} with a count and a type for each block, and a displacement in bytes. */
  public void allToAllw(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes) {
    Spec in = mixed(sendbuf, sendcounts, sdispls, sendtypes);
    Spec out = mixed(recvbuf, recvcounts, rdispls, recvtypes);
    run(alltoallOf(in, out));
  }

  public Request iAllToAllw(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes) {
    Spec in = mixed(sendbuf, sendcounts, sdispls, sendtypes);
    Spec out = mixed(recvbuf, recvcounts, rdispls, recvtypes);
    return start(alltoallOf(in, out));
  }

  // Collectives among the neighbours in a topology.

  /** Sends one block to all destinations in the topology, and gets one from each source. */
  public void neighborAllGather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype) {
    run(
        neighbourAllgatherOf(
            this, even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  public Request iNeighborAllGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype) {
    return start(
        neighbourAllgatherOf(
            this, even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  /** A {@code neighborAllGather} with a count and a displacement for each source. */
  public void neighborAllGatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype) {
    Spec in = even(sendbuf, sendcount, sendtype);
    Spec out = placed(recvbuf, recvcounts, displs, recvtype);
    run(neighbourAllgatherOf(this, in, out));
  }

  public Request iNeighborAllGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype) {
    Spec in = even(sendbuf, sendcount, sendtype);
    Spec out = placed(recvbuf, recvcounts, displs, recvtype);
    return start(neighbourAllgatherOf(this, in, out));
  }

  /** Sends each destination in the topology its own block, and gets one from each source. */
  public void neighborAllToAll(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype) {
    run(
        neighbourAlltoallOf(
            this, even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  public Request iNeighborAllToAll(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype) {
    return start(
        neighbourAlltoallOf(
            this, even(sendbuf, sendcount, sendtype), even(recvbuf, recvcount, recvtype)));
  }

  /** A {@code neighborAllToAll} with a count and a displacement for each block. */
  public void neighborAllToAllv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype) {
    Spec in = placed(sendbuf, sendcounts, sdispls, sendtype);
    Spec out = placed(recvbuf, recvcounts, rdispls, recvtype);
    run(neighbourAlltoallOf(this, in, out));
  }

  public Request iNeighborAllToAllv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype) {
    Spec in = placed(sendbuf, sendcounts, sdispls, sendtype);
    Spec out = placed(recvbuf, recvcounts, rdispls, recvtype);
    return start(neighbourAlltoallOf(this, in, out));
  }

  /**
   * Returns {@link MPI#CART}, {@link MPI#GRAPH}, {@link MPI#DIST_GRAPH} or {@link MPI#UNDEFINED}.
   */
  public int getTopology() {
    return OPEN_MPI.get(this, this::checkedTopology);
  }

  /** As {@link #getTopology}. */
  public int Topo_test() {
    return MPI_JAVA.get(this, this::checkedTopology);
  }

  private int checkedTopology() {
    context();
    return topology();
  }

  int topology() {
    return MPI.UNDEFINED;
  }

  /** Returns this rank's partners in the topology. */
  Neighbourhood neighbourhood() {
    throw new Fault(ErrorClass.TOPOLOGY, "the communicator has no topology");
  }

  // Reductions.

  /** Combines the items of all ranks, one by one, into the root's {@code recvbuf}. */
  public void reduce(
      @Nullable Object sendbuf,
      @Nullable Object recvbuf,
      int count,
      Datatype type,
      Op op,
      int root) {
    runReduction(REDUCE, root, false, sendbuf, recvbuf, count, type, op);
  }

  public Request iReduce(
      @Nullable Buffer sendbuf,
      @Nullable Buffer recvbuf,
      int count,
      Datatype type,
      Op op,
      int root) {
    return start(coll -> reduction(coll, REDUCE, root, false, sendbuf, recvbuf, count, type, op));
  }

  /** Reduces in place: the result replaces the root's items. */
  public void reduce(@Nullable Object buf, int count, Datatype type, Op op, int root) {
    runReduction(REDUCE, root, true, buf, buf, count, type, op);
  }

  public Request iReduce(@Nullable Buffer buf, int count, Datatype type, Op op, int root) {
    return start(coll -> reduction(coll, REDUCE, root, true, buf, buf, count, type, op));
  }

  /** Combines the items of all ranks, one by one, into every rank's {@code recvbuf}. */
  public void allReduce(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op) {
    runReduction(ALLREDUCE, 0, false, sendbuf, recvbuf, count, type, op);
  }

  public Request iAllReduce(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op) {
    return start(coll -> reduction(coll, ALLREDUCE, 0, false, sendbuf, recvbuf, count, type, op));
  }

  /** The same in place: the result replaces each rank's items. */
  public void allReduce(@Nullable Object buf, int count, Datatype type, Op op) {
    runReduction(ALLREDUCE, 0, true, buf, buf, count, type, op);
  }

  public Request iAllReduce(@Nullable Buffer buf, int count, Datatype type, Op op) {
    return start(coll -> reduction(coll, ALLREDUCE, 0, true, buf, buf, count, type, op));
  }

  /** Combines the items of all ranks, and gives each rank its count of the result. */
  public void reduceScatter(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int[] recvcounts, Datatype type, Op op) {
    run(reduceScatterOf(uneven(sendbuf, 0, recvcounts, type), recvbuf, 0, type, op));
  }

  public Request iReduceScatter(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int[] recvcounts, Datatype type, Op op) {
    return start(reduceScatterOf(uneven(sendbuf, 0, recvcounts, type), recvbuf, 0, type, op));
  }

  /** The same in place: a rank's share goes to the start of {@code buf}. */
  public void reduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) {
    run(reduceScatterOf(uneven(buf, 0, counts, type), buf, 0, type, op));
  }

  public Request iReduceScatter(@Nullable Buffer buf, int[] counts, Datatype type, Op op) {
    return start(reduceScatterOf(uneven(buf, 0, counts, type), buf, 0, type, op));
  }

  /** A {@code reduceScatter} with the same count for every rank. */
  public void reduceScatterBlock(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int recvcount, Datatype type, Op op) {
    run(reduceScatterOf(even(sendbuf, recvcount, type), recvbuf, 0, type, op));
  }

  public Request iReduceScatterBlock(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int recvcount, Datatype type, Op op) {
    return start(reduceScatterOf(even(sendbuf, recvcount, type), recvbuf, 0, type, op));
  }

  /** The same in place: a rank's share goes to the start of {@code buf}. */
  public void reduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) {
    run(reduceScatterOf(even(buf, count, type), buf, 0, type, op));
  }

  public Request iReduceScatterBlock(@Nullable Buffer buf, int count, Datatype type, Op op) {
    return start(reduceScatterOf(even(buf, count, type), buf, 0, type, op));
  }

  /** Sets each item of {@code inOutBuf} to {@code in op inOut}, with no other rank. */
  public static void reduceLocal(
      @Nullable Object inBuf, @Nullable Object inOutBuf, int count, Datatype type, Op op) {
    OPEN_MPI.run(() -> CollectiveArguments.reduceLocal(inBuf, inOutBuf, count, type, op));
  }
}
