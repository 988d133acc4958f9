package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Contexts;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A group of processes, or two, with messages that no other communicator can see. */
public class Comm extends ReductionCalls implements Freeable, Cloneable {
  /** For {@link Intracomm#splitType}: the processes of one host. */
  public static final int TYPE_SHARED = 0;

  private static final Attributes.Keys KEYS = new Attributes.Keys();

  private final Attributes attributes = new Attributes(KEYS);
  private Map<String, String> hints = Map.of();
  private String name = "";
  private @Nullable Request request;

  Comm(@Nullable Context context) {
    super(context);
  }

  final void open(Context opened, String predefinedName) {
    context = opened;
    name = predefinedName;
  }

  /** Takes over what a new communicator gets from the one that it was made from. */
  final void inherit(CommBase parent) {
    errhandler = parent.errhandler;
  }

  /** Has a new communicator inherit from this one, and returns it. */
  final <T extends Comm> T child(T made) {
    made.inherit(this);
    return made;
  }

  private void copyTo(Comm copy) {
    copy.inherit(this);
    copy.attributes.copyFrom(attributes);
    copy.hints = hints;
  }

  /** Makes a null communicator a duplicate of this one. */
  final <T extends Comm> T dupInto(T blank) {
    try {
      copyTo(blank);
      blank.context = Contexts.dup(context());
      return blank;
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** The same without waiting. */
  final <T extends Comm> T dupLaterInto(T blank) {
    try {
      copyTo(blank);
      ((Comm) blank).request =
          new Request(this, Contexts.dupLater(context(), made -> blank.context = made));
      return blank;
    } catch (Fault fault) {
      throw failed(fault);
    }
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

  /** Returns the size of the local group. */
  public final int getSize() {
    try {
      return context().local().size();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns this process's rank in it. */
  public final int getRank() {
    try {
      return context().rank();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns the local group. */
  public final Group getGroup() {
    try {
      return new Group(context().local());
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Tells whether it has two groups. */
  public final boolean isInter() {
    try {
      return context().isInter();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /**
   * Returns {@link MPI#IDENT}, {@link MPI#CONGRUENT} if only the contexts differ, {@link
   * MPI#SIMILAR} if the order does too, or {@link MPI#UNEQUAL}.
   */
  public static int compare(Comm comm1, Comm comm2) {
    try {
      Context first = comm1.context();
      Context second = comm2.context();
      int groups =
          Math.max(
              Group.compare(first.local(), second.local()),
              Group.compare(first.remote(), second.remote()));
      return first.equals(second) ? MPI.IDENT : Math.max(MPI.CONGRUENT, groups);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  @Override
  public final void free() {
    try {
      freeable().close();
      context = null;
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  private Context freeable() {
    if (equals(MPI.COMM_WORLD) || equals(MPI.COMM_SELF)) {
      throw new Fault(ErrorClass.COMM, "cannot free a predefined communicator");
    }
    return context();
  }

  /** Waits until all of its processes have called this, and frees it. */
  public final void disconnect() {
    try {
      Contexts.meet(freeable());
      confirm(false);
      free();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Tells whether this is a null handle. */
  public final boolean isNull() {
    return context == null && (request == null || request.isNull());
  }

  /** Sets the hints. They are kept, and change nothing. */
  public final void setInfo(Info info) {
    hints = Info.hints(info);
  }

  /** Returns a copy of the hints. */
  public final Info getInfo() {
    return new Info(hints);
  }

  /** Names the communicator in this process. */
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
    try {
      Context local = localComm.context();
      if (local.isInter()) {
        throw new Fault(ErrorClass.COMM, "the local communicator has two groups");
      }
      Envelope.checkRank(localLeader, local.local().size());
      Envelope.checkTag(tag);
      Supplier<Context> via =
          () -> {
            Envelope.checkRank(remoteLeader, context().remote().size());
            return context();
          };
      return localComm.child(
          new Intercomm(Contexts.bridge(local, localLeader, via, remoteLeader, tag)));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns a new key for attributes. */
  public static int createKeyval() {
    try {
      return KEYS.create();
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Gives a key back. */
  public static void freeKeyval(int keyval) {
    try {
      KEYS.free(keyval);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Caches a copy of a value, which a duplicate inherits. */
  public void setAttr(int keyval, @Nullable Object value) {
    try {
      attributes.set(keyval, value);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns a cached value, or null if there is none. */
  public @Nullable Object getAttr(int keyval) {
    try {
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
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Removes a cached value. */
  public void deleteAttr(int keyval) {
    try {
      attributes.delete(keyval);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Ends every rank of the job, with that exit status. */
  public final void abort(int errorcode) {
    try {
      MPI.engine().job().abort(errorcode, "aborted with code " + errorcode);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Says what errors do from now on, here and in the communicators made from this one. */
  public final void setErrhandler(Errhandler errhandler) {
    if (errhandler == null) {
      throw failed(new Fault(ErrorClass.ARG, "the error handler is null"));
    }
    this.errhandler = errhandler;
  }

  /** Returns the error handler. */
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
    return known != null ? known.local().size() : getSize();
  }

  /** The mpiJava 1.2 form of {@link #getRank}. As in MPJ Express, it outlasts the job. */
  public int Rank() {
    Context known = context;
    return known != null ? known.rank() : getRank();
  }

  /** The mpiJava 1.2 form of {@link #getGroup}. */
  public Group Group() {
    return getGroup();
  }

  /** The mpiJava 1.2 form of {@link #compare}. */
  public static int Compare(Comm comm1, Comm comm2) {
    return compare(comm1, comm2);
  }

  /** The mpiJava 1.2 form of {@link #free}. */
  public void Free() {
    free();
  }

  /** The mpiJava 1.2 form of {@link #isNull}. */
  public boolean Is_null() {
    return isNull();
  }

  /** The mpiJava 1.2 form of {@link #isInter}. */
  public boolean Test_inter() {
    return isInter();
  }

  /** The mpiJava 1.2 form of {@link #createIntercomm}. */
  public Intercomm Create_intercomm(Comm localComm, int localLeader, int remoteLeader, int tag) {
    return createIntercomm(localComm, localLeader, remoteLeader, tag);
  }

  /** The mpiJava 1.2 form of {@link #deleteAttr}. */
  public void Attr_delete(int keyval) {
    deleteAttr(keyval);
  }

  /** The mpiJava 1.2 form of {@link #abort}. */
  public void Abort(int errorcode) {
    abort(errorcode);
  }

  /** The mpiJava 1.2 form of {@link #setErrhandler}. */
  public void Errhandler_set(Errhandler errhandler) {
    setErrhandler(errhandler);
  }

  /** The mpiJava 1.2 form of {@link #getErrhandler}. */
  public Errhandler Errorhandler_get() {
    return getErrhandler();
  }

  /** Returns an attribute that is a number, such as {@link MPI#TAG_UB}, or else null. */
  public @Nullable Integer Attr_get(int keyval) {
    return switch (getAttr(keyval)) {
      case Integer number -> number;
      case Boolean flag -> flag ? 1 : 0;
      case null, default -> null;
    };
  }
}
