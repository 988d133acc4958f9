package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Peer;
import io.weft.mpi.window.Epochs;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A window's synchronisation. An assertion is 0, or a sum of {@code MPI.MODE_NO...} flags. */
abstract class WinEpochs extends WinAccesses {
  WinEpochs(Comm parent, @Nullable Exposed exposed, Info info) {
    super(parent, exposed, info);
  }

  /** Completes the accesses of all ranks, and allows further ones. It is collective. */
  public void fence(int assertion) throws MPIException {
    int valid = MPI.MODE_NOPRECEDE | MPI.MODE_NOSUCCEED | MPI.MODE_NOPUT | MPI.MODE_NOSTORE;
    tell(
        window ->
            window.epochs().fence(!asserts(assertion, valid, MPI.MODE_NOSUCCEED), comm::barrier));
  }

  /** Allows accesses to a group. It does not wait for their {@link #post}. */
  public void start(Group group, int assertion) throws MPIException {
    tell(
        window -> {
          checkAssertion(assertion, MPI.MODE_NOCHECK);
          window.epochs().start(ranks(group));
        });
  }

  /** Completes the accesses since {@link #start}. */
  public void complete() throws MPIException {
    tell(window -> window.epochs().complete());
  }

  /** Lets a group access this rank. */
  public void post(Group group, int assertion) throws MPIException {
    tell(
        window -> {
          checkAssertion(assertion, MPI.MODE_NOCHECK | MPI.MODE_NOPUT | MPI.MODE_NOSTORE);
          window.epochs().post(ranks(group));
        });
  }

  /** Waits until the group of {@link #post} has completed. */
  public void waitFor() throws MPIException {
    tell(window -> window.epochs().endPost(true));
  }

  /** As {@link #waitFor}, but returns false if that would wait. */
  public boolean test() throws MPIException {
    return ask(window -> window.epochs().endPost(false));
  }

  /** Waits for a rank's lock, which is {@link MPI#LOCK_EXCLUSIVE} or {@link MPI#LOCK_SHARED}. */
  public void lock(int lockType, int rank, int assertion) throws MPIException {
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
  public void unlock(int rank) throws MPIException {
    at(rank, epochs -> epochs.unlock(rank));
  }

  /** Waits for a shared lock of every rank. */
  public void lockAll(int assertion) throws MPIException {
    tell(
        window -> {
          checkLockable();
          window.epochs().lockAll(asserts(assertion, MPI.MODE_NOCHECK, MPI.MODE_NOCHECK));
        });
  }

  private void checkLockable() {
    if (!lockable) {
      throw new Fault(ErrorClass.RMA_SYNC, "the window was made with the hint no_locks");
    }
  }

  /** Completes all accesses, and ends a {@link #lockAll}. */
  public void unlockAll() throws MPIException {
    tell(window -> window.epochs().unlockAll());
  }

  /** Completes the accesses to a locked rank. */
  public void flush(int targetRank) throws MPIException {
    at(targetRank, epochs -> epochs.flush(targetRank));
  }

  /** Completes the accesses to all locked ranks. */
  public void flushAll() throws MPIException {
    tell(window -> window.epochs().flushAll());
  }

  /** The same as {@link #flush}. */
  public void flushLocal(int targetRank) throws MPIException {
    flush(targetRank);
  }

  /** The same as {@link #flushAll}. */
  public void flushLocalAll() throws MPIException {
    flushAll();
  }

  /** Serves the accesses that have come, and lets this thread see what they have written. */
  public void sync() throws MPIException {
    tell(_ -> MPI.engine().test(() -> false));
  }

  private void at(int rank, Consumer<Epochs> work) {
    tell(
        window -> {
          if (rank != MPI.PROC_NULL) {
            work.accept(window.epochs());
          }
        });
  }

  private BitSet ranks(Group group) {
    BitSet ranks = new BitSet();
    List<Peer> all = comm.context().local();
    for (Peer member : Group.membersOf(group)) {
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
