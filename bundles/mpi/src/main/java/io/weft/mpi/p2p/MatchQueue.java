package io.weft.mpi.p2p;

import static io.weft.mpi.p2p.Transfer.ANY;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Posted receives or unexpected messages, in order, searched by source and tag in amortised
 * constant time.
 *
 * <p>Most searches end at one of the first few items, and need no more than the list. One that gets
 * further adds the items that are new since the last such search to a hash index, and uses that.
 */
final class MatchQueue<T> {
  private static final int ITEMS_SCANNED = 8;

  /** A member's position in at most one queue. */
  static final class Item<T> {
    private final T member;
    private final IntrusiveList.Entry<Item<T>> inOrder = new IntrusiveList.Entry<>(this);
    private @Nullable MatchQueue<T> queue;
    private int source;
    private int tag;

    /** Null until it is indexed. The items that are not are the last of the queue. */
    private @Nullable List<IntrusiveList.Entry<Item<T>>> indexEntries;

    /** Orders the indexed items. */
    private long sequence;

    Item(T member) {
      this.member = member;
    }

    /** Removes it from its queue, and tells whether it was in one. */
    boolean remove() {
      MatchQueue<T> holder = queue;
      if (holder == null) {
        return false;
      }
      queue = null;
      inOrder.unlink();
      if (indexEntries != null) {
        holder.unindex(this, indexEntries);
        indexEntries = null;
      }
      return true;
    }

    private boolean matches(int otherSource, int otherTag) {
      return (source == otherSource || source == ANY || otherSource == ANY)
          && (tag == otherTag || tag == ANY || otherTag == ANY);
    }
  }

  private final IntrusiveList<Item<T>> items = new IntrusiveList<>();
  private final Map<Long, IntrusiveList<Item<T>>> index = new HashMap<>();

  /**
   * A receive is indexed under its own pattern, and a message searches each pattern that it fits. A
   * message is indexed under each of those, and a receive searches its own.
   */
  private final boolean holdsReceives;

  private long indexed;

  private MatchQueue(boolean holdsReceives) {
    this.holdsReceives = holdsReceives;
  }

  /** Returns a queue whose items may have wildcards, and whose searches may not. */
  static <T> MatchQueue<T> ofReceives() {
    return new MatchQueue<>(true);
  }

  /** Returns a queue whose searches may have wildcards, and whose items may not. */
  static <T> MatchQueue<T> ofMessages() {
    return new MatchQueue<>(false);
  }

  void add(Item<T> item, int source, int tag) {
    item.queue = this;
    item.source = source;
    item.tag = tag;
    items.add(item.inOrder);
  }

  boolean isEmpty() {
    return items.first == null;
  }

  List<T> members() {
    List<T> members = new ArrayList<>();
    for (IntrusiveList.Entry<Item<T>> entry = items.first; entry != null; entry = entry.next) {
      members.add(entry.member.member);
    }
    return members;
  }

  /** Returns the first member that matches. */
  @Nullable T find(int source, int tag) {
    Item<T> item = search(source, tag);
    return item == null ? null : item.member;
  }

  /** Removes and returns the first member that matches. */
  @Nullable T take(int source, int tag) {
    Item<T> item = search(source, tag);
    if (item == null) {
      return null;
    }
    item.remove();
    return item.member;
  }

  private @Nullable Item<T> search(int source, int tag) {
    int scanned = 0;
    for (IntrusiveList.Entry<Item<T>> entry = items.first; entry != null; entry = entry.next) {
      if (entry.member.matches(source, tag)) {
        return entry.member;
      }
      if (++scanned == ITEMS_SCANNED) {
        return searchIndex(source, tag);
      }
    }
    return null;
  }

  private @Nullable Item<T> searchIndex(int source, int tag) {
    indexNewItems();
    Item<T> earliest = null;
    for (int pattern = 0; pattern < (holdsReceives ? 4 : 1); pattern++) {
      IntrusiveList<Item<T>> alike = index.get(key(source, tag, pattern));
      Item<T> first = alike == null ? null : requireNonNull(alike.first).member;
      if (first != null && (earliest == null || first.sequence < earliest.sequence)) {
        earliest = first;
      }
    }
    return earliest;
  }

  private void indexNewItems() {
    IntrusiveList.Entry<Item<T>> oldest = null;
    for (IntrusiveList.Entry<Item<T>> entry = items.last;
        entry != null && entry.member.indexEntries == null;
        entry = entry.previous) {
      oldest = entry;
    }
    // A search with two wildcards ends at the first item, so no message is indexed for it.
    int patterns = holdsReceives ? 1 : 3;
    for (IntrusiveList.Entry<Item<T>> entry = oldest; entry != null; entry = entry.next) {
      Item<T> item = entry.member;
      item.sequence = indexed++;
      item.indexEntries = new ArrayList<>(patterns);
      for (int pattern = 0; pattern < patterns; pattern++) {
        IntrusiveList.Entry<Item<T>> added = new IntrusiveList.Entry<>(item);
        item.indexEntries.add(added);
        index
            .computeIfAbsent(key(item.source, item.tag, pattern), _ -> new IntrusiveList<>())
            .add(added);
      }
    }
  }

  private void unindex(Item<T> item, List<IntrusiveList.Entry<Item<T>>> entries) {
    for (int pattern = 0; pattern < entries.size(); pattern++) {
      IntrusiveList.Entry<Item<T>> entry = entries.get(pattern);
      if (entry.previous == null && entry.next == null) {
        index.remove(key(item.source, item.tag, pattern));
      }
      entry.unlink();
    }
  }

  /**
   * Bit 0 of a pattern makes the source a wildcard, and bit 1 the tag. The odd factor keeps keys
   * distinct, and spreads their hash codes.
   */
  private static long key(int source, int tag, int pattern) {
    long high = (pattern & 1) == 0 ? source : ANY;
    long low = Integer.toUnsignedLong((pattern & 2) == 0 ? tag : ANY);
    return (high << Integer.SIZE | low) * 0x9e3779b97f4a7c15L;
  }
}
