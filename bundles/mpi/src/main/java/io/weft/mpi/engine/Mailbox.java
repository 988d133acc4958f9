package io.weft.mpi.engine;

import io.weft.mpi.data.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Matches the messages of one channel with its receives, each in the order in which they came. */
final class Mailbox {
  final int id;

  private final Chain<Transfer> posted = new Chain<>();
  private final Chain<Arrival> arrivals = new Chain<>();

  /** The same arrivals, so that one sender's backlog does not slow the receives from another. */
  private final List<@Nullable Chain<Arrival>> bySource = new ArrayList<>(0);

  Mailbox(int id) {
    this.id = id;
  }

  void post(Transfer receive) {
    posted.add(receive.posted);
  }

  boolean hasReceives() {
    return posted.first != null;
  }

  /** Removes and returns the first receive that takes such a message. */
  @Nullable Transfer takeReceive(int source, int tag) {
    for (Chain.Link<Transfer> link = posted.first; link != null; link = link.next) {
      if (link.member.matches(source, tag)) {
        link.leave();
        return link.member;
      }
    }
    return null;
  }

  void failReceives(Predicate<Transfer> doomed, Fault fault) {
    for (Chain.Link<Transfer> link = posted.first, next; link != null; link = next) {
      next = link.next;
      if (doomed.test(link.member)) {
        link.leave();
        link.member.fail(fault);
      }
    }
  }

  void add(Arrival arrival) {
    while (bySource.size() <= arrival.source) {
      bySource.add(null);
    }
    Chain<Arrival> ofSource = bySource.get(arrival.source);
    if (ofSource == null) {
      ofSource = new Chain<>();
      bySource.set(arrival.source, ofSource);
    }
    ofSource.add(arrival.bySource);
    arrivals.add(arrival.inOrder);
  }

  /** Returns the first message that such a receive takes. */
  @Nullable Arrival find(int source, int tag) {
    for (Chain.Link<Arrival> link = first(source); link != null; link = link.next) {
      if (tag == Transfer.ANY || link.member.tag == tag) {
        return link.member;
      }
    }
    return null;
  }

  @Nullable Arrival findOffer(MessagePeer sender, int source, long offer) {
    for (Chain.Link<Arrival> link = first(source); link != null; link = link.next) {
      if (link.member.offer == offer && link.member.peer.equals(sender)) {
        return link.member;
      }
    }
    return null;
  }

  private Chain.@Nullable Link<Arrival> first(int source) {
    Chain<Arrival> chain =
        source == Transfer.ANY ? arrivals : source < bySource.size() ? bySource.get(source) : null;
    return chain == null ? null : chain.first;
  }

  void remove(Arrival arrival) {
    arrival.inOrder.leave();
    arrival.bySource.leave();
  }
}
