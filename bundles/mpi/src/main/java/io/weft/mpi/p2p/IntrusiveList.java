package io.weft.mpi.p2p;

import org.jspecify.annotations.Nullable;

/**
 * A doubly linked list whose members hold their own entries, so that adding and removing allocate
 * nothing.
 */
final class IntrusiveList<T> {
  /** A member's position in at most one list. */
  static final class Entry<T> {
    final T member;
    @Nullable Entry<T> next;
    @Nullable Entry<T> previous;
    private @Nullable IntrusiveList<T> list;

    Entry(T member) {
      this.member = member;
    }

    /** Removes it from its list, if it is in one. */
    void unlink() {
      if (list == null) {
        return;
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
    }
  }

  @Nullable Entry<T> first;
  @Nullable Entry<T> last;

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
