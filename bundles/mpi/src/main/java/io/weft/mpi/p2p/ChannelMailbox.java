package io.weft.mpi.p2p;

import io.weft.mpi.data.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The matching queues of one channel: posted receives and unexpected messages, each in arrival
 * order.
 */
final class ChannelMailbox {
  final int id;

  private final IntrusiveList<Transfer> posted = new IntrusiveList<>();
  private final IntrusiveList<UnexpectedMessage> unexpected = new IntrusiveList<>();

  /** The same arrivals, so that one sender's backlog does not slow the receives from another. */
  private final List<@Nullable IntrusiveList<UnexpectedMessage>> bySource = new ArrayList<>(0);

  ChannelMailbox(int id) {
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
    for (IntrusiveList.Entry<Transfer> entry = posted.first; entry != null; entry = entry.next) {
      if (entry.member.matches(source, tag)) {
        entry.unlink();
        return entry.member;
      }
    }
    return null;
  }

  void failReceives(Predicate<Transfer> affected, Fault fault) {
    for (IntrusiveList.Entry<Transfer> entry = posted.first, next; entry != null; entry = next) {
      next = entry.next;
      if (affected.test(entry.member)) {
        entry.unlink();
        entry.member.fail(fault);
      }
    }
  }

  void add(UnexpectedMessage message) {
    while (bySource.size() <= message.source) {
      bySource.add(null);
    }
    IntrusiveList<UnexpectedMessage> ofSource = bySource.get(message.source);
    if (ofSource == null) {
      ofSource = new IntrusiveList<>();
      bySource.set(message.source, ofSource);
    }
    ofSource.add(message.bySource);
    unexpected.add(message.inOrder);
  }

  /** Returns the first message that such a receive takes. */
  @Nullable UnexpectedMessage find(int source, int tag) {
    for (IntrusiveList.Entry<UnexpectedMessage> entry = first(source);
        entry != null;
        entry = entry.next) {
      if (tag == Transfer.ANY || entry.member.tag == tag) {
        return entry.member;
      }
    }
    return null;
  }

  @Nullable UnexpectedMessage findOffer(MessagePeer sender, int source, long offer) {
    for (IntrusiveList.Entry<UnexpectedMessage> entry = first(source);
        entry != null;
        entry = entry.next) {
      if (entry.member.offer == offer && entry.member.peer.equals(sender)) {
        return entry.member;
      }
    }
    return null;
  }

  private IntrusiveList.@Nullable Entry<UnexpectedMessage> first(int source) {
    IntrusiveList<UnexpectedMessage> list =
        source == Transfer.ANY
            ? unexpected
            : source < bySource.size() ? bySource.get(source) : null;
    return list == null ? null : list.first;
  }

  void remove(UnexpectedMessage message) {
    message.inOrder.unlink();
    message.bySource.unlink();
  }
}
