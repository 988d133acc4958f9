package io.weft.runtime.negotiate;

import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Multiplexer;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One end of a stack on which many connections are multiplexed. It closes when it has been idle.
 */
public final class SharedLink {
  /** The acceptor waits longer, and so only clears up after an initiator that has vanished. */
  private static final Duration INITIATOR_IDLE_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration ACCEPTOR_IDLE_TIMEOUT = Duration.ofSeconds(90);

  /** A link that is this close to its idle timeout might close under a new connection. */
  private static final long CLOSING_SOON_NANOS = 1_000_000_000;

  public final StackNegotiation negotiation;
  private final Negotiator negotiator;
  private final CompletableFuture<Link> link = new CompletableFuture<>();

  // Guarded by this.
  private final Set<StackNegotiation> users = new HashSet<>();
  private @Nullable Object shared;

  /** Set with {@link #shared}, if that carries signals. */
  private volatile @Nullable SharedLinkChannel channel;

  public SharedLink(StackNegotiation negotiation, Negotiator negotiator) {
    this.negotiator = negotiator;
    this.negotiation = negotiation;
  }

  /** Opens the initiator's end. It commits before it has a path, which saves a round trip. */
  public void open() {
    try {
      negotiation.open();
      commit();
    } catch (SetupException passedToItsUsers) {
      // The negotiation has ended with it.
    }
  }

  public void commit() throws SetupException {
    link.complete(negotiation.commit("the shared link to " + negotiation.request.peer()).lend());
    leave(negotiation);
  }

  /**
   * Returns whether {@code user} may join. Until the peer has accepted the link, it may be declined
   * for a path that {@code user} does not name. The link closes a moment before its negotiation
   * ends.
   */
  public boolean canServe(StackNegotiation user) {
    return !negotiation.ended.isDone()
        && negotiation.link().map(BlockingLink::isOpen).orElse(true)
        && (link.isDone() || negotiation.whole.equals(user.whole));
  }

  /** Returns whether a connection can be negotiated in band now. */
  public boolean takesProposals() {
    SharedLinkChannel signals = channel;
    return signals != null
        && !negotiation.ended.isDone()
        && negotiation.idleDeadline.remainingNanos() > CLOSING_SOON_NANOS
        && !negotiation.paths.needRepair()
        && signals.isPrivate();
  }

  /** Returns the channel of a link that {@link #takesProposals}. */
  SharedLinkChannel channel() {
    return Objects.requireNonNull(channel);
  }

  /** Adds a connection, which then fails with this shared link for as long as it is opening. */
  public void join(StackNegotiation user) {
    synchronized (this) {
      users.add(user);
      negotiation.idleDeadline = Deadline.NONE;
    }
    Futures.whenDone(
        user.ended,
        () -> {
          leave(user);
          SetupException reason = user.ended.join();
          if (reason.kind == SetupException.Kind.GONE && user.link().isEmpty()) {
            negotiation.fail(reason);
          }
        });
    if (negotiation.ended.isDone()) {
      failIfPending(user);
    }
  }

  private synchronized void leave(StackNegotiation user) {
    users.remove(user);
    if (users.isEmpty()) {
      negotiation.idleDeadline =
          Deadline.after(negotiation.initiator ? INITIATOR_IDLE_TIMEOUT : ACCEPTOR_IDLE_TIMEOUT);
    }
  }

  /**
   * Waits until the link is open, and returns the multiplexer that its first user created on it.
   */
  <T> T share(Class<T> type, Function<Link, T> maker, Deadline deadline) throws IOException {
    if (!link.isDone()) {
      // The shared link's own failure, which comes at the same deadline, says more.
      Deadline late = Deadline.after(Duration.ofNanos(deadline.remainingNanos()).plusSeconds(1));
      if (!Futures.await(link, late)) {
        throw new SocketTimeoutException("the shared link did not open in time");
      }
    }
    synchronized (this) {
      if (shared == null) {
        shared = maker.apply(link.join());
        if (shared instanceof Multiplexer multiplexer) {
          channel =
              new SharedLinkChannel(
                  this,
                  multiplexer,
                  negotiation.context.data().control(),
                  negotiator::receiveInBand);
        }
      }
      return type.cast(shared);
    }
  }

  /** Fails the connections that are opening. Those that are open learn of it from the link. */
  public void failPendingUsers() {
    List<StackNegotiation> all;
    synchronized (this) {
      all = List.copyOf(users);
    }
    all.forEach(this::failIfPending);
  }

  private void failIfPending(StackNegotiation user) {
    if (!user.isOpening()) {
      return;
    }
    SetupException reason = negotiation.ended.join();
    boolean worked =
        link.isDone() && negotiation.paths.firstPaths().stream().allMatch(Future::isDone);
    if (!user.initiator) {
      user.fail(reason); // The initiator's own end of the shared link has the better reason.
    } else if (!worked
        && (reason.concernsOneAssembly() || user.request.equals(negotiation.request))) {
      user.abort(reason);
    } else {
      user.abort(
          new SetupException(
              SetupException.Kind.GONE, "the shared link was lost: " + reason.reason()));
    }
  }
}
