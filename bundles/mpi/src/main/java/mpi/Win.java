package mpi;

import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.ContextFactory;
import io.weft.mpi.p2p.RankPeer;
import io.weft.mpi.window.Epochs;
import io.weft.mpi.window.Window;
import java.nio.Buffer;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the ranks of a communicator let each other read and write. Making and freeing one are
 * collective. Sizes and units count elements of the buffer. Errors are fatal until a handler is
 * set.
 */
public final class Win implements Freeable {
  /** What Open MPI's bindings have as the handle of no window. */
  public static final int WIN_NULL = 0;

  /** For the constructor that allocates. */
  public static final int FLAVOR_PRIVATE = 0;

  /** The same, since no call gives a rank the address of another's memory. */
  public static final int FLAVOR_SHARED = 1;

  private static final AttributeCache.Keys KEYS = new AttributeCache.Keys();

  /** A duplicate that only the window uses. It holds the window's error handler. */
  private final Intracomm comm;

  /** False if the program has promised to use no locks. */
  private final boolean lockable;

  /** Null once it has been freed. */
  private volatile @Nullable Window window;

  private final AttributeCache attributes = new AttributeCache(KEYS);
  private final @Nullable ExposedMemory exposed;
  private Map<String, String> hints;
  private String name = "";

  /** Exposes the first {@code size} elements of a buffer, or all if it has fewer. */
  public Win(@Nullable Buffer base, int size, int dispUnit, Info info, Comm comm) {
    this(comm, OPEN_MPI.get(comm, () -> ExposedMemory.of(base, size, dispUnit, false)), info);
  }

  /** The same, but if {@code base} is too short, the window allocates memory of its own. */
  public Win(int size, int dispUnit, Info info, Comm comm, @Nullable Buffer base, int flavor) {
    this(
        comm,
        OPEN_MPI.get(
            comm,
            () -> {
              if (flavor != FLAVOR_PRIVATE && flavor != FLAVOR_SHARED) {
                throw new Fault(
                    ErrorClass.RMA_FLAVOR,
                    "the flavor is Win.FLAVOR_PRIVATE or Win.FLAVOR_SHARED, not " + flavor);
              }
              return ExposedMemory.of(base, size, dispUnit, true);
            }),
        info);
  }

  /** Makes a dynamic window, which has no memory until {@link #attach}. */
  public Win(Info info, Comm comm) {
    this(comm, null, info);
  }

  /** Makes a window together with the other ranks. Without memory, it is a dynamic one. */
  private Win(Comm parent, @Nullable ExposedMemory exposed, Info info) {
    this.exposed = exposed;
    hints = Info.hints(info);
    lockable = !"true".equals(hints.get("no_locks"));
    try {
      if (parent.context().isInter()) {
        throw new Fault(ErrorClass.COMM, "a window cannot be made on an intercommunicator");
      }
      comm = parent.child(new Intracomm(ContextFactory.dup(parent.context())));
      Window.Extent own =
          exposed == null
              ? Window.Extent.DYNAMIC
              : new Window.Extent(exposed.memory().byteSize(), exposed.unit());
      long[] all = new long[2 * comm.getSize()];
      comm.allGather(new long[] {own.bytes(), own.unit()}, 2, MPI.LONG, all, 2, MPI.LONG);
      List<Window.Extent> extents =
          IntStream.range(0, comm.getSize())
              .mapToObj(rank -> new Window.Extent(all[2 * rank], all[2 * rank + 1]))
              .toList();
      comm.errhandler = MPI.ERRORS_ARE_FATAL;
      window = new Window(comm.context(), extents, exposed == null ? null : exposed.memory());
      if (lockable) {
        // A locked rank has to answer while its program computes.
        MPI.engine().startProgressThread();
      }
    } catch (Fault fault) {
      throw OPEN_MPI.failed(parent, fault);
    }
  }

  /**
   * Exposes a buffer in a dynamic window, at the lowest {@link #getAddress address} where it fits.
   */
  public void attach(Buffer base, int size) {
    run(window -> dynamic(window).attach(ExposedMemory.of(base, size, 1, false).memory()));
  }

  /** Ends an {@link #attach}. */
  public void detach(Buffer base) {
    run(window -> dynamic(window).detach(Buffers.segment(base)));
  }

  /** Returns the displacement, in bytes, of an attached buffer. Only Weft has this call. */
  public int getAddress(Buffer base) {
    return call(window -> Math.toIntExact(dynamic(window).addressOf(Buffers.segment(base))));
  }

  private Window dynamic(Window window) {
    if (exposed != null) {
      throw new Fault(ErrorClass.RMA_FLAVOR, "the window is not a dynamic one");
    }
    return window;
  }

  public Group getGroup() {
    return call(_ -> comm.getGroup());
  }

  /** Says what this window's errors do from now on. */
  public void setErrhandler(Errhandler errhandler) {
    run(_ -> comm.setErrhandler(errhandler));
  }

  public Errhandler getErrhandler() {
    return call(_ -> comm.getErrhandler());
  }

  /** Gives the handler an error. It returns if the handler is not fatal. */
  public void callErrhandler(int errorCode) {
    run(_ -> comm.callErrhandler(errorCode));
  }

  /** Returns a new key for the attributes of windows. */
  public static int createKeyval() {
    return KEYS.create();
  }

  public static void freeKeyval(int keyval) {
    OPEN_MPI.run(() -> KEYS.free(keyval));
  }

  /** Caches a copy of a value. */
  public void setAttr(int keyval, @Nullable Object value) {
    run(_ -> attributes.set(keyval, value));
  }

  /**
   * Returns a cached value, or null. {@link MPI#WIN_SIZE} and {@link MPI#WIN_DISP_UNIT} are in
   * bytes.
   */
  public @Nullable Object getAttr(int keyval) {
    ExposedMemory own = exposed != null ? exposed : new ExposedMemory(Buffers.NOTHING, 1);
    return call(
        _ ->
            switch (keyval) {
              case MPI.WIN_BASE -> own.memory().address();
              case MPI.WIN_SIZE -> saturated(own.memory().byteSize());
              case MPI.WIN_DISP_UNIT -> saturated(own.unit());
              default -> attributes.get(keyval);
            });
  }

  private static int saturated(long bytes) {
    return Math.clamp(bytes, 0, Integer.MAX_VALUE);
  }

  public void deleteAttr(int keyval) {
    run(_ -> attributes.delete(keyval));
  }

  public Info getInfo() {
    return call(_ -> new Info(hints));
  }

  /** Adds hints. They are kept, and change nothing. */
  public void setInfo(Info info) {
    run(
        _ -> {
          Map<String, String> all = new LinkedHashMap<>(hints);
          all.putAll(Info.hints(info));
          hints = all;
        });
  }

  /** Returns its name, which is empty until one is set. */
  public String getName() {
    return call(_ -> name);
  }

  public void setName(String name) {
    run(_ -> this.name = Comm.shortened(name));
  }

  @Override
  public void free() {
    run(
        current -> {
          current.fence(false, comm::barrier);
          current.close();
          comm.free();
          window = null;
        });
  }

  /** Works on the window, and gives a fault to its error handler. */
  <T extends @Nullable Object> T call(Function<Window, T> work) {
    return OPEN_MPI.get(comm, () -> work.apply(window()));
  }

  private void run(Consumer<Window> work) {
    OPEN_MPI.run(comm, () -> work.accept(window()));
  }

  private Window window() {
    MPI.session();
    Window current = window;
    if (current == null) {
      throw new Fault(ErrorClass.WIN, "the window has been freed");
    }
    return current;
  }

  // Accesses. Each is complete after the call that ends its epoch, or a flush.

  public void put(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType) {
    target(targetRank, targetDisp, targetCount, targetType).put(origin, orgCount, orgType);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rPut(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType) {
    return new Request(
        comm,
        target(targetRank, targetDisp, targetCount, targetType).put(origin, orgCount, orgType));
  }

  public void get(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType) {
    target(targetRank, targetDisp, targetCount, targetType).get(origin, orgCount, orgType);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rGet(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType) {
    return new Request(
        comm,
        target(targetRank, targetDisp, targetCount, targetType).get(origin, orgCount, orgType));
  }

  /** Combines items with a target's, atomically, by a predefined operation. */
  public void accumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op) {
    target(targetRank, targetDisp, targetCount, targetType)
        .accumulate(origin, orgCount, orgType, op);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op) {
    return new Request(
        comm,
        target(targetRank, targetDisp, targetCount, targetType)
            .accumulate(origin, orgCount, orgType, op));
  }

  /**
   * As {@link #accumulate}, and fetches what the target had. {@link MPI#NO_OP} ignores the origin.
   */
  public void getAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      Buffer resultAddr,
      int resultCount,
      Datatype resultType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op) {
    target(targetRank, targetDisp, targetCount, targetType)
        .getAccumulate(origin, orgCount, orgType, resultAddr, resultCount, resultType, op);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rGetAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      Buffer resultAddr,
      int resultCount,
      Datatype resultType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op) {
    return new Request(
        comm,
        target(targetRank, targetDisp, targetCount, targetType)
            .getAccumulate(origin, orgCount, orgType, resultAddr, resultCount, resultType, op));
  }

  /** A {@link #getAccumulate} of one item. */
  public void fetchAndOp(
      @Nullable Buffer origin,
      Buffer resultAddr,
      Datatype dataType,
      int targetRank,
      int targetDisp,
      Op op) {
    getAccumulate(
        origin, 1, dataType, resultAddr, 1, dataType, targetRank, targetDisp, 1, dataType, op);
  }

  /** Replaces one item of a target if it equals {@code compareAddr}, and fetches what it was. */
  public void compareAndSwap(
      Buffer origin,
      Buffer compareAddr,
      Buffer resultAddr,
      Datatype targetType,
      int targetRank,
      int targetDisp) {
    target(targetRank, targetDisp, 1, targetType).compareAndSwap(origin, compareAddr, resultAddr);
  }

  private WinTarget target(int rank, int displacement, int count, Datatype type) {
    return new WinTarget(this, rank, displacement, count, type);
  }

  // Synchronisation. An assertion is 0, or a sum of MPI.MODE_NO... flags.

  /** Completes the accesses of all ranks, and allows further ones. It is collective. */
  public void fence(int assertion) {
    int valid = MPI.MODE_NOPRECEDE | MPI.MODE_NOSUCCEED | MPI.MODE_NOPUT | MPI.MODE_NOSTORE;
    run(window -> window.fence(!asserts(assertion, valid, MPI.MODE_NOSUCCEED), comm::barrier));
  }

  /** Allows accesses to a group. It does not wait for their {@link #post}. */
  public void start(Group group, int assertion) {
    synchronise(
        epochs -> {
          checkAssertion(assertion, MPI.MODE_NOCHECK);
          epochs.start(ranks(group));
        });
  }

  /** Completes the accesses since {@link #start}. */
  public void complete() {
    synchronise(Epochs::complete);
  }

  /** Lets a group access this rank. */
  public void post(Group group, int assertion) {
    synchronise(
        epochs -> {
          checkAssertion(assertion, MPI.MODE_NOCHECK | MPI.MODE_NOPUT | MPI.MODE_NOSTORE);
          epochs.post(ranks(group));
        });
  }

  /** Waits until the group of {@link #post} has completed. */
  public void waitFor() {
    run(window -> window.endPost(true));
  }

  /** As {@link #waitFor}, but returns false if that would wait. */
  public boolean test() {
    return call(window -> window.endPost(false));
  }

  /** Waits for a rank's lock, which is {@link MPI#LOCK_EXCLUSIVE} or {@link MPI#LOCK_SHARED}. */
  public void lock(int lockType, int rank, int assertion) {
    at(
        rank,
        epochs -> {
          checkLockable();
          if (lockType != MPI.LOCK_EXCLUSIVE && lockType != MPI.LOCK_SHARED) {
            throw new Fault(
                ErrorClass.LOCKTYPE,
                "a lock is MPI.LOCK_EXCLUSIVE or MPI.LOCK_SHARED, not " + lockType);
          }
          epochs.lock(
              rank,
              lockType == MPI.LOCK_EXCLUSIVE,
              asserts(assertion, MPI.MODE_NOCHECK, MPI.MODE_NOCHECK));
        });
  }

  /** Completes the accesses to a rank, and gives its lock back. */
  public void unlock(int rank) {
    at(rank, epochs -> epochs.unlock(rank));
  }

  /** Waits for a shared lock of every rank. */
  public void lockAll(int assertion) {
    synchronise(
        epochs -> {
          checkLockable();
          epochs.lockAll(asserts(assertion, MPI.MODE_NOCHECK, MPI.MODE_NOCHECK));
        });
  }

  private void checkLockable() {
    if (!lockable) {
      throw new Fault(ErrorClass.RMA_SYNC, "the window was made with the hint no_locks");
    }
  }

  /** Completes all accesses, and ends a {@link #lockAll}. */
  public void unlockAll() {
    synchronise(Epochs::unlockAll);
  }

  public void flush(int targetRank) {
    at(targetRank, epochs -> epochs.flush(targetRank));
  }

  public void flushAll() {
    synchronise(Epochs::flushAll);
  }

  /** The same as {@link #flush}. */
  public void flushLocal(int targetRank) {
    flush(targetRank);
  }

  /** The same as {@link #flushAll}. */
  public void flushLocalAll() {
    flushAll();
  }

  /** Serves the accesses that have come, and lets this thread see what they have written. */
  public void sync() {
    run(_ -> MPI.progress().test(() -> false));
  }

  private void at(int rank, Consumer<Epochs> work) {
    synchronise(
        epochs -> {
          if (rank != MPI.PROC_NULL) {
            work.accept(epochs);
          }
        });
  }

  private void synchronise(Consumer<Epochs> work) {
    run(window -> window.synchronise(work));
  }

  private BitSet ranks(Group group) {
    BitSet ranks = new BitSet();
    List<RankPeer> all = comm.context().local();
    for (RankPeer member : Group.membersOf(group)) {
      int rank = all.indexOf(member);
      if (rank < 0) {
        throw new Fault(ErrorClass.GROUP, "the group has a process that the window lacks");
      }
      ranks.set(rank);
    }
    return ranks;
  }

  private static boolean asserts(int assertion, int valid, int flag) {
    checkAssertion(assertion, valid);
    return (assertion & flag) != 0;
  }

  private static void checkAssertion(int assertion, int valid) {
    if ((assertion & ~valid) != 0) {
      throw new Fault(
          ErrorClass.ASSERT, "this call does not take the assertion " + (assertion & ~valid));
    }
  }
}
