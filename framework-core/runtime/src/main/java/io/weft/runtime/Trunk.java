package io.weft.runtime;

import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One end of a stack that connections share, and the connections that do. */
final class Trunk {
  /** The acceptor waits longer, and so only clears up after an initiator that has vanished. */
  private static final Duration IDLE_AT_INITIATOR = Duration.ofSeconds(30);

  private static final Duration IDLE_AT_ACCEPTOR = Duration.ofSeconds(90);

  private final Conversation conversation;
  private final CompletableFuture<Link> link = new CompletableFuture<>();

  // Guarded by this.
  private final Set<Conversation> users = new HashSet<>();
  private @Nullable Object shared;

  Trunk(Conversation conversation) {
    this.conversation = conversation;
  }

  Conversation negotiation() {
    return conversation;
  }

  /** Opens the initiator's end. It commits before it has a path, which saves a round trip. */
  void open() {
    try {
      conversation.open();
      commit();
    } catch (Refusal toldToItsUsers) {
      // The conversation has ended with it.
    }
  }

  void commit() throws Refusal {
    link.complete(conversation.commit("the shared link to " + conversation.request.peer()).lend());
    leave(conversation);
  }

  /**
   * Until the peer has accepted it, it may be declined for a path that {@code user} does not name.
   * Its users see its link close a moment before its conversation ends.
   */
  boolean canServe(Conversation user) {
    return !conversation.ended.isDone()
        && conversation.link().map(BlockingLink::isOpen).orElse(true)
        && (link.isDone() || conversation.whole.equals(user.whole));
  }

  /** Adds a connection, which then fails with this trunk for as long as it is opening. */
  void join(Conversation user) {
    synchronized (this) {
      users.add(user);
      conversation.setIdleDeadline(Deadline.NONE);
    }
    Background.whenDone(
        user.ended,
        () -> {
          leave(user);
          Refusal reason = user.ended.join();
          if (reason.kind == Refusal.Kind.GONE && user.link().isEmpty()) {
            conversation.fail(reason);
          }
        });
    if (conversation.ended.isDone()) {
      dismiss(user);
    }
  }

  private synchronized void leave(Conversation user) {
    users.remove(user);
    if (users.isEmpty()) {
      conversation.setIdleDeadline(
          Deadline.after(conversation.initiator ? IDLE_AT_INITIATOR : IDLE_AT_ACCEPTOR));
    }
  }

  /** Waits until the trunk is open, and returns what its first user made of the link. */
  <T> T share(Class<T> type, Function<Link, T> maker, Deadline deadline) throws IOException {
    // The trunk's own failure, which comes at the same deadline, says more.
    Deadline late = Deadline.after(Duration.ofNanos(deadline.remainingNanos()).plusSeconds(1));
    if (!Background.await(link, late)) {
      throw new SocketTimeoutException("the shared link did not open in time");
    }
    synchronized (this) {
      shared = shared != null ? shared : maker.apply(link.join());
      return type.cast(shared);
    }
  }

  /** Fails the connections that are opening. Those that are open learn of it from the link. */
  void dismissAll() {
    List<Conversation> all;
    synchronized (this) {
      all = List.copyOf(users);
    }
    all.forEach(this::dismiss);
  }

  private void dismiss(Conversation user) {
    if (user.link().isPresent()) {
      return;
    }
    Refusal reason = conversation.ended.join();
    boolean worked =
        link.isDone() && conversation.branches().firstPaths().stream().allMatch(Future::isDone);
    if (!user.initiator) {
      user.fail(reason); // The initiator's own end of the trunk has the better reason.
    } else if (!worked && (reason.spareOthers() || user.request.equals(conversation.request))) {
      user.abort(reason);
    } else {
      user.abort(new Refusal(Refusal.Kind.GONE, "the shared link was lost: " + reason.reason()));
    }
  }
}
