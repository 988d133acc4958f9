package io.weft.mpi.engine;

import org.jspecify.annotations.Nullable;

/** A queue whose members carry their own links, so that joining and leaving allocate nothing. */
final class Chain<T> {
  /** A member's place in at most one chain. */
  static final class Link<T> {
    final T member;
    @Nullable Link<T> next;
    private @Nullable Link<T> previous;
    private @Nullable Chain<T> chain;

    Link(T member) {
      this.member = member;
    }

    /** Leaves its chain, and tells whether it was in one. */
    boolean leave() {
      if (chain == null) {
        return false;
      }
      if (previous == null) {
        chain.first = next;
      } else {
        previous.next = next;
      }
      if (next == null) {
        chain.last = previous;
      } else {
        next.previous = previous;
      }
      chain = null;
      previous = null;
      next = null;
      return true;
    }
  }

  @Nullable Link<T> first;
  private @Nullable Link<T> last;

  void add(Link<T> link) {
    link.chain = this;
    link.previous = last;
    if (last == null) {
      first = link;
    } else {
      last.next = link;
    }
    last = link;
  }
}
