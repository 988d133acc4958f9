package io.weft.runtime.negotiate;

import io.weft.internal.lifecycle.Resources;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.registry.StackPlan;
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

/** The path that one moving layer is on, and whether it works. Nothing is closed under its lock. */
public final class PathSlot implements Paths {
  /** Commits a negotiated path, and returns its link. */
  interface Commit {
    Link run() throws SetupException;
  }

  private record Held(long id, StackPlan plan, Link link) {}

  /** The other end repeats it every second or two, for as long as it holds. */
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

  /** Makes one that keeps {@code route} up to date. */
  PathSlot(CurrentStack currentStack, Clock clock) {
    this.clock = clock;
    this.currentStack = currentStack;
  }

  /**
   * Commits a path, if the one in use is in trouble or worse. Otherwise it aborts it.
   *
   * @param ranking the stacks in order of preference; none at the end that does not choose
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

  /** Returns a link that nobody will take. */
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

  /** Learns that the other end gets nothing on that path. */
  synchronized void peerReportedStall(long path) {
    stallReportNanos = path == pathId() ? OptionalLong.of(clock.nanos()) : stallReportNanos;
    notifyAll();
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

  /** Waits for trouble, and tells whether it came in time. It throws once the slot has ended. */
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
