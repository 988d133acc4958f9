package io.weft.mpi.window;

import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * The state that admits origins to a rank's window: its locks, and the origins that it has posted
 * for. Guarded by the engine's lock.
 */
final class WindowLocks {
  private final BitSet holders = new BitSet();
  private boolean exclusive;

  /** Locks are granted in order, so that a stream of readers cannot keep a writer out. */
  private final SequencedSet<Integer> waiting = new LinkedHashSet<>();

  /** The origins that have been posted for, and have not completed. */
  private final BitSet posted = new BitSet();

  /** Grants a lock if it is this origin's turn. Otherwise the origin has to ask again. */
  boolean lock(int origin, boolean alone) {
    waiting.add(origin);
    if (waiting.getFirst() != origin || (!holders.isEmpty() && (alone || exclusive))) {
      return false;
    }
    waiting.removeFirst();
    holders.set(origin);
    exclusive = alone;
    return true;
  }

  void unlock(int origin) {
    holders.clear(origin);
  }

  void post(BitSet origins) {
    posted.or(origins);
  }

  boolean isPostedFor(int origin) {
    return posted.get(origin);
  }

  void complete(int origin) {
    posted.clear(origin);
  }

  boolean haveAllCompleted() {
    return posted.isEmpty();
  }
}
