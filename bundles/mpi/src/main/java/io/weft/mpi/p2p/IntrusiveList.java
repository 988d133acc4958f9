package io.weft.mpi.p2p;

import org.jspecify.annotations.Nullable;

/** A queue whose members carry their own links, so that joining and leaving allocate nothing. */
final class IntrusiveList<T> {
  /** A member's place in at most one chain. */
  static final class Entry<T> {
    final T member;
    @Nullable Entry<T> next;
    private @Nullable Entry<T> previous;
    private @Nullable IntrusiveList<T> list;

    Entry(T member) {
      this.member = member;
    }

    /** Leaves its chain, and tells whether it was in one. */
    boolean unlink() {
      if (list == null) {
        return false;
      }
      if (previous == null) {
        list.first = next;
      } else {
        previous.next = next;
      }
      if (next == null) {
        list.last = previous;
      } else {
        next.previous = previous;
      }
      list = null;
      previous = null;
      next = null;
      return true;
    }
  }

  @Nullable Entry<T> first;
  private @Nullable Entry<T> last;

  void add(Entry<T> entry) {
    entry.list = this;
    entry.previous = last;
    if (last == null) {
      first = entry;
    } else {
      last.next = entry;
    }
    last = entry;
  }
}
