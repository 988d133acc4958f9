package io.weft.runtime;

import io.weft.internal.limit.FairShare;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every stack of a node, opening or open, control or data. */
final class Conversations {
  /**
   * How long a closing node waits for goodbyes, whose loss costs none of the application's bytes.
   */
  private static final Duration GOODBYE_TIME = Duration.ofSeconds(1);

  private static final int MAX_UNDELIVERED = 1000;
  private static final int MAX_LOSSES_NAMED = 5;
  private static final long READ_AHEAD_SHARE =
      Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 8);

  /** For the unread bytes of connections that their peers have closed. */
  final FairShare readAheadMemory = new FairShare(READ_AHEAD_SHARE, READ_AHEAD_SHARE);

  /** Connections that lost bytes, of which the application knows nothing yet. */
  final Set<Delivery> undelivered = ConcurrentHashMap.newKeySet();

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

  void keepUndelivered(Delivery failed) {
    if (undelivered.size() < MAX_UNDELIVERED) {
      undelivered.add(failed);
    }
  }

  /**
   * Acknowledges what has been read. Ends the stacks that a peer proposed and then neither chose
   * nor withdrew, and idle trunks.
   */
  void tick() {
    for (Conversation conversation : live) {
      conversation.delivery().ifPresent(delivery -> delivery.acknowledger.tick());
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
   * @param exiting whether the application has left its open connections unfinished
   * @throws IOException if written bytes were not delivered, now or earlier
   */
  void closeConnections(boolean exiting) throws IOException {
    closing = true;
    List<Delivery> pending = new ArrayList<>();
    for (Conversation conversation : live.stream().filter(Conversations::isConnection).toList()) {
      conversation.delivery().ifPresentOrElse(pending::add, () -> conversation.abort(nodeClosed()));
    }
    pending.removeIf(delivery -> delivery.result.isDone());
    pending.forEach(
        exiting ? delivery -> delivery.closeAtExit(nodeClosed().reason()) : Delivery::close);
    // This ignores interrupts, which must not turn a clean close into a loss.
    pending.stream().filter(Delivery::matters).forEach(delivery -> delivery.result.join());
    awaitAll(pending, delivery -> delivery.result, GOODBYE_TIME);
    pending.forEach(delivery -> delivery.end(nodeClosed().reason()));

    List<String> losses =
        Stream.concat(undelivered.stream(), pending.stream())
            .distinct()
            .map(Delivery::loss)
            .filter(Objects::nonNull)
            .toList();
    if (!losses.isEmpty()) {
      int more = losses.size() - MAX_LOSSES_NAMED;
      throw new IOException(
          losses.stream().limit(MAX_LOSSES_NAMED).collect(Collectors.joining("; "))
              + (more > 0 ? "; and " + more + " more" : ""));
    }
  }

  /** Ends the branches, and then the control channels, which carry the last acknowledgements. */
  void closeTheRest() {
    closed = true;
    end(trunk -> trunk.mount.isBranch() && !trunk.mount.isPath(), true);
    end(path -> path.mount.isPath(), false);
    end(_ -> true, true);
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

  private void end(Predicate<Conversation> which, boolean cleanly) {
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
    awaitAll(links, BlockingLink::released, GOODBYE_TIME);
    links.forEach(BlockingLink::close);
  }

  private static <T> void awaitAll(
      List<T> items, Function<T, CompletableFuture<?>> step, Duration limit) {
    var all = CompletableFuture.allOf(items.stream().map(step).toArray(CompletableFuture[]::new));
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
