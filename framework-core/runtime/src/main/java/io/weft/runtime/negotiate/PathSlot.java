package io.weft.runtime.negotiate;

import io.weft.internal.lifecycle.Resources;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.local.StackPlan;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Assembly;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Hands each new path to a layer that moves, and tracks whether the current one works. Nothing is
 * closed under its lock.
 */
public final class PathSlot implements Paths {
  /** Commits a negotiated path, and returns its link. */
  interface Commit {
    Link run() throws SetupException;
  }

  private record Held(long id, StackPlan plan, Link link) {}

  /** The peer repeats a stall report every second or two while the stall lasts. */
  private static final Duration STALL_REPORT_LIFETIME = Duration.ofSeconds(5);

  private final CurrentStack currentStack;
  private final Clock clock;

  /**
   * Held while a path is committed, so that both ends get paths in one order. Taken before this.
   */
  private final Object order = new Object();

  // Guarded by this.
  private @Nullable Held latest;
  private boolean taken = true;
  private boolean failing;
  private OptionalLong stallReportNanos = OptionalLong.empty();
  private @Nullable String obstacle;
  private @Nullable String whyEnded;

  /** Makes one that keeps {@code currentStack} up to date. */
  PathSlot(CurrentStack currentStack, Clock clock) {
    this.clock = clock;
    this.currentStack = currentStack;
  }

  /**
   * Commits a path and returns true, unless the current one works and is at least as good.
   *
   * @param ranking the stacks in order of preference; empty at the acceptor, which takes any path
   */
  boolean offer(long id, StackPlan plan, Assembly whole, List<Assembly> ranking, Commit commit)
      throws SetupException {
    synchronized (order) {
      int rank = ranking.indexOf(plan.assembly());
      if (rank >= 0
          && !needsRepair()
          && stack().filter(now -> ranking.indexOf(now) <= rank).isPresent()) {
        return false;
      }
      Held fresh = new Held(id, plan, commit.run());
      currentStack.moveTo(whole);
      Resources.closeQuietly(hold(fresh));
      return true;
    }
  }

  private synchronized @Nullable Link untaken() {
    return taken || latest == null ? null : latest.link();
  }

  /** Makes {@code fresh} the latest path, and returns any link that must now be closed unused. */
  private synchronized @Nullable Link hold(Held fresh) {
    if (whyEnded != null) {
      return fresh.link();
    }
    Link missed = untaken();
    latest = fresh;
    taken = false;
    failing = false;
    stallReportNanos = OptionalLong.empty();
    obstacle = null;
    notifyAll();
    return missed;
  }

  @Override
  public synchronized Link next() throws IOException {
    while (taken || latest == null) {
      if (whyEnded != null) {
        throw new IOException(whyEnded);
      }
      clock.await(this, Long.MAX_VALUE);
    }
    taken = true;
    return latest.link();
  }

  @Override
  public synchronized void report(Link link, boolean working) {
    if (latest != null && latest.link().equals(link)) {
      failing = !working;
      notifyAll();
    }
  }

  /** Records the peer's report that it receives nothing on that path. */
  synchronized void peerReportedStall(long path) {
    stallReportNanos = path == pathId() ? OptionalLong.of(clock.nanos()) : stallReportNanos;
    notifyAll();
  }

  /** Asks for a new path, as if the peer had reported a stall on this one. */
  synchronized void suspect() {
    peerReportedStall(pathId());
  }

  public synchronized long pathId() {
    return latest == null ? 0 : latest.id();
  }

  public synchronized Optional<Assembly> stack() {
    return Optional.ofNullable(latest).map(held -> held.plan().assembly());
  }

  /** Returns whether a third party handles the bytes. */
  public synchronized boolean isRelayed() {
    return latest != null && latest.plan().isRelayed();
  }

  public synchronized boolean needsRepair() {
    return whyEnded == null
        && (failing
            || (stallReportNanos.isPresent()
                && !clock.hasPassed(STALL_REPORT_LIFETIME, stallReportNanos.getAsLong())));
  }

  /**
   * Waits until the path needs repair, and returns false on timeout. It throws once the slot has
   * ended.
   */
  public synchronized boolean awaitFailure(long nanos) throws IOException {
    long start = clock.nanos();
    for (long left = nanos; !needsRepair() && whyEnded == null && left > 0; ) {
      clock.await(this, left);
      left = nanos - (clock.nanos() - start);
    }
    if (whyEnded != null) {
      throw new ClosedChannelException();
    }
    return needsRepair();
  }

  public synchronized void recordObstacle(String why) {
    obstacle = why;
  }

  @Override
  public synchronized Optional<String> obstacle() {
    return Optional.ofNullable(obstacle);
  }

  public void end(String reason) {
    Link missed;
    synchronized (this) {
      whyEnded = whyEnded != null ? whyEnded : reason;
      missed = untaken();
      latest = null;
      notifyAll();
    }
    Resources.closeQuietly(missed);
  }

  public synchronized void checkOpen() throws SetupException {
    if (whyEnded != null) {
      throw new SetupException(SetupException.Kind.GONE, whyEnded);
    }
  }

  @Override
  public void close() {
    end("the connection is closed");
  }
}
