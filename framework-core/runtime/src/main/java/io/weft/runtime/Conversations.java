package io.weft.runtime;

import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;

/** Every stack of a node, opening or open, control or data. */
final class Conversations {

  private final Set<Conversation> live = ConcurrentHashMap.newKeySet();
  private final AtomicLong lastId = new AtomicLong();
  private final Deliveries deliveries;
  private volatile boolean closing;
  private volatile boolean closed;

  Conversations(Deliveries deliveries) {
    this.deliveries = deliveries;
  }

  long nextId() {
    return lastId.incrementAndGet();
  }

  /** Adds a conversation, and fails it if a sweep that would have failed it came first. */
  void add(Conversation conversation) {
    live.add(conversation);
    if (closed || (closing && conversation.isConnection())) {
      conversation.fail(Refusal.nodeClosed());
    }
    for (Provider provider : conversation.plan.providers()) {
      if (provider.isUnloaded()) {
        conversation.fail(unloaded(provider));
      }
    }
  }

  void remove(Conversation conversation) {
    live.remove(conversation);
  }

  /** Ends the stacks that have a layer from {@code provider}. */
  void unload(Provider provider) {
    for (Conversation conversation : live) {
      if (conversation.uses(provider)) {
        conversation.abort(unloaded(provider));
      }
    }
  }

  /**
   * Ends the stacks for which there is a reason. Connections go first, so that they can tell it.
   */
  void abortEach(Function<Conversation, Optional<Refusal>> reason) {
    live.stream()
        .sorted(Comparator.comparing(conversation -> !conversation.isConnection()))
        .forEach(conversation -> reason.apply(conversation).ifPresent(conversation::abort));
  }

  /**
   * Acknowledges what has been read. Ends the stacks that a peer proposed and then neither chose
   * nor withdrew, and idle trunks.
   */
  void tick() {
    for (Conversation conversation : live) {
      conversation.delivery().ifPresent(delivery -> delivery.acknowledger().tick());
      if (!conversation.initiator
          && conversation.link().isEmpty()
          && conversation.deadline.expired()) {
        conversation.abort(new Refusal(Refusal.Kind.ASSEMBLY, "it was not chosen in time"));
      } else if (conversation.idleTimeoutExpired()) {
        conversation.abort(new Refusal(Refusal.Kind.GONE, "no connection used it"));
      }
    }
  }

  /**
   * Ends the connections. Until they have delivered what was written, they may need their trunks,
   * new paths, and control channels.
   *
   * @param exiting whether the application has left its open connections unfinished
   * @throws IOException if written bytes were not delivered, now or earlier
   */
  void closeConnections(boolean exiting) throws IOException {
    closing = true;
    List<Delivery> pending = new ArrayList<>();
    for (Conversation conversation : live.stream().filter(Conversation::isConnection).toList()) {
      conversation
          .delivery()
          .ifPresentOrElse(pending::add, () -> conversation.abort(Refusal.nodeClosed()));
    }
    deliveries.closeAll(pending, exiting);
  }

  /** Ends the branches, and then the control channels, which carry the last acknowledgements. */
  void closeTheRest() {
    closed = true;
    end(trunk -> trunk.mount instanceof Mount.Shared, true);
    end(path -> path.mount.isPath(), false);
    end(_ -> true, true);
  }

  /** Returns the connections that have won, and that this end has not closed. */
  List<Conversation> openConnections() {
    return live.stream()
        .filter(one -> one.isConnection() && one.link().filter(BlockingLink::isOpen).isPresent())
        .toList();
  }

  private void end(Predicate<Conversation> which, boolean cleanly) {
    List<BlockingLink> links = new ArrayList<>();
    for (Conversation conversation : live.stream().filter(which).toList()) {
      BlockingLink link = conversation.link().orElse(null);
      if (link == null) {
        conversation.abort(Refusal.nodeClosed());
      } else if (link.isOpen() && !cleanly) {
        conversation.fail(Refusal.nodeClosed()); // The peer still reads what has arrived.
      } else {
        link.finish();
        links.add(link);
      }
    }
    Deliveries.awaitBriefly(links.stream().map(BlockingLink::released));
    links.forEach(BlockingLink::close);
  }

  private static Refusal unloaded(Provider provider) {
    return new Refusal(Refusal.Kind.ASSEMBLY, "the component " + provider.name() + " was removed");
  }
}
