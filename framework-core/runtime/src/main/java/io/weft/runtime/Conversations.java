package io.weft.runtime;

import io.weft.support.link.BlockingLink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;

/** Every stack of a node, opening or open, control or data. */
final class Conversations {
  /** How long a closing node waits for peers to confirm what its kernel will send anyway. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private final Set<Conversation> live = ConcurrentHashMap.newKeySet();
  private final AtomicLong lastId = new AtomicLong();
  private volatile boolean closing;
  private volatile boolean closed;

  long nextId() {
    return lastId.incrementAndGet();
  }

  /** Adds a conversation, and fails it if a sweep that would have failed it came first. */
  void add(Conversation conversation) {
    live.add(conversation);
    if (closed || (closing && isConnection(conversation))) {
      conversation.fail(nodeClosed());
    }
    for (Provider provider : conversation.plan.providers()) {
      if (provider.unloaded) {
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
        .sorted(Comparator.comparing(conversation -> !isConnection(conversation)))
        .forEach(conversation -> reason.apply(conversation).ifPresent(conversation::abort));
  }

  /** Ends the stacks that a peer proposed and then neither chose nor withdrew, and idle trunks. */
  void expire() {
    for (Conversation conversation : live) {
      if (!conversation.initiator
          && conversation.link().isEmpty()
          && conversation.deadline.expired()) {
        conversation.abort(new Refusal(Refusal.Kind.ASSEMBLY, "it was not chosen in time"));
      } else if (conversation.unusedUntil.expired()) {
        conversation.abort(new Refusal(Refusal.Kind.GONE, "no connection used it"));
      }
    }
  }

  /**
   * Ends the connections. Until they have delivered what was written, they may need their trunks,
   * new paths, and control channels.
   *
   * @param cleanly whether open connections get a clean end; closed ones get theirs in any case
   */
  void closeConnections(boolean cleanly) {
    closing = true;
    // Those that move go last, and fail by themselves when their patience ends.
    end(
        one -> isConnection(one) && !(cleanly && one.plan.moves()),
        cleanly,
        BlockingLink.FLUSH_LIMIT);
    end(Conversations::isConnection, cleanly, BlockingLink.CONFIRM_LIMIT);
  }

  /** Ends the branches, and then the control channels, which may still have a choice to carry. */
  void closeTheRest() {
    closed = true;
    end(trunk -> trunk.mount.isBranch() && !trunk.mount.isPath(), true, LINGER);
    end(path -> path.mount.isPath(), false, LINGER);
    end(_ -> true, true, BlockingLink.FLUSH_LIMIT);
  }

  /** Returns the connections that have won, and that this end has not closed. */
  List<Conversation> openConnections() {
    return live.stream()
        .filter(one -> isConnection(one) && one.link().filter(BlockingLink::isOpen).isPresent())
        .toList();
  }

  static boolean isConnection(Conversation conversation) {
    return conversation.request.service() != null && !conversation.mount.isBranch();
  }

  private void end(Predicate<Conversation> which, boolean cleanly, Duration timeToFlush) {
    List<BlockingLink> links = new ArrayList<>();
    for (Conversation conversation : live.stream().filter(which).toList()) {
      BlockingLink link = conversation.link().orElse(null);
      if (link == null) {
        conversation.abort(nodeClosed());
      } else if (link.isOpen() && !cleanly) {
        conversation.fail(nodeClosed()); // The peer still reads what has arrived.
      } else {
        link.finish();
        links.add(link);
      }
    }
    awaitAll(links, BlockingLink::flushed, timeToFlush);
    awaitAll(links, BlockingLink::released, LINGER);
    links.forEach(BlockingLink::close);
  }

  /** Ignores interrupts, which must not turn a clean close into a loss. */
  private static void awaitAll(
      List<BlockingLink> links, Function<BlockingLink, CompletableFuture<?>> step, Duration limit) {
    var all = CompletableFuture.allOf(links.stream().map(step).toArray(CompletableFuture[]::new));
    if (!all.isDone()) {
      all.completeOnTimeout(null, limit.toMillis(), TimeUnit.MILLISECONDS).join();
    }
  }

  /** To a peer that is willing to wait, this is an absence: the node may be restarting. */
  static Refusal nodeClosed() {
    return new Refusal(Refusal.Kind.NO_SERVICE, "the node is closed");
  }

  private static Refusal unloaded(Provider provider) {
    return new Refusal(Refusal.Kind.ASSEMBLY, "the component " + provider.name() + " was removed");
  }
}
