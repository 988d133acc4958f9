package io.weft.mpi.window;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.progress.ProgressEngine;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A window's synchronisation at one rank: fences, post and start, and locks. The caller holds the
 * engine's lock, except in {@link #fence}. A call that ends an epoch throws the failure of any
 * access, and still ends the epoch.
 */
public final class Epochs {
  private final ProgressEngine progress;
  private final int size;
  private final RmaProtocol protocol;

  private boolean fenced;
  private @Nullable BitSet started;
  private boolean posted;
  private boolean lockedAll;
  private final BitSet locked = new BitSet();

  /** The locks that their targets know of: those that were not taken unchecked. */
  private final BitSet granted = new BitSet();

  Epochs(Context context, RmaProtocol protocol) {
    this.progress = context.progress();
    this.size = context.local().size();
    this.protocol = protocol;
  }

  /** Completes the accesses of all ranks, given their barrier, and may allow further ones. */
  public void fence(boolean opens, Runnable barrier) {
    progress.runLocked(
        () ->
            expect(
                started == null && !posted && locked.isEmpty(),
                "a lock, a start or a post has not been ended"));
    try {
      progress.runLocked(protocol::flushAll);
    } finally {
      barrier.run();
      progress.runLocked(() -> fenced = opens);
    }
  }

  /** Allows accesses to those ranks. Each holds them back until it has posted. */
  public void start(BitSet targets) {
    expect(started == null && locked.isEmpty(), "a lock or a start has not been ended");
    started = targets;
    fenced = false;
    targets.stream().forEach(target -> protocol.send(target, RmaRequest.Kind.START));
  }

  /** Ends a {@link #start}. */
  public void complete() {
    BitSet targets = started;
    expect(targets != null, "there is no start to complete");
    started = null;
    requireNonNull(targets).stream()
        .forEach(target -> protocol.send(target, RmaRequest.Kind.COMPLETE));
    protocol.flushAll();
  }

  /** Lets those ranks start. */
  public void post(BitSet origins) {
    expect(!posted, "the last post has not been waited for");
    posted = true;
    protocol.locks.post(origins);
    progress.wake();
  }

  /** Ends a {@link #post} if its origins have completed, or else waits for that if told to. */
  public boolean endPost(boolean wait) {
    expect(posted, "there is no post to end");
    if (wait) {
      progress.await(protocol.locks::haveAllCompleted);
    }
    posted = !progress.test(protocol.locks::haveAllCompleted);
    return !posted;
  }

  /** Waits for a rank's lock, unless the program asserts that nobody else wants it. */
  public void lock(int target, boolean exclusive, boolean unchecked) {
    checkRank(target);
    expect(started == null, "a start has not been completed");
    expect(!locked.get(target), "rank " + target + " is locked already");
    locked.set(target);
    fenced = false;
    if (!unchecked) {
      granted.set(target);
      protocol.send(
          target, exclusive ? RmaRequest.Kind.LOCK_EXCLUSIVE : RmaRequest.Kind.LOCK_SHARED);
      protocol.flush(List.of(target));
    }
  }

  /** Takes every shared lock. They go by rank, or two callers could wait for each other. */
  public void lockAll(boolean unchecked) {
    expect(started == null && locked.isEmpty(), "a lock or a start has not been ended");
    lockedAll = true;
    for (int target = 0; target < size; target++) {
      lock(target, false, unchecked);
    }
  }

  /** Completes the accesses to a rank, and gives its lock back. */
  public void unlock(int target) {
    expectLocked(target);
    expect(!lockedAll, "only unlockAll ends a lockAll");
    release(target);
    protocol.flush(List.of(target));
  }

  /** Ends a {@link #lockAll}. */
  public void unlockAll() {
    expect(lockedAll, "there is no lockAll to end");
    lockedAll = false;
    for (int target = 0; target < size; target++) {
      release(target);
    }
    protocol.flushAll();
  }

  private void release(int target) {
    locked.clear(target);
    if (granted.get(target)) {
      granted.clear(target);
      protocol.send(target, RmaRequest.Kind.UNLOCK);
    }
  }

  public void flush(int target) {
    expectLocked(target);
    protocol.flush(List.of(target));
  }

  public void flushAll() {
    expect(!locked.isEmpty(), "no rank is locked");
    protocol.flushAll();
  }

  /** Throws unless that rank may be accessed now. */
  void checkAccess(int target) {
    checkRank(target);
    if (!(fenced || locked.get(target) || (started != null && started.get(target)))) {
      throw new Fault(
          ErrorClass.RMA_SYNC,
          "an access to rank " + target + " needs a fence, a start or a lock first");
    }
  }

  private void expectLocked(int target) {
    checkRank(target);
    if (!locked.get(target)) {
      throw new Fault(ErrorClass.RMA_SYNC, "rank " + target + " is not locked");
    }
  }

  private void checkRank(int target) {

    if (target < 0 || target >= size) {
      throw new Fault(
          ErrorClass.RANK, "the target " + target + " is not one of the ranks 0 to " + (size - 1));
    }
  }

  private static void expect(boolean holds, String otherwise) {
    if (!holds) {
      throw new Fault(ErrorClass.RMA_SYNC, otherwise);
    }
  }
}
