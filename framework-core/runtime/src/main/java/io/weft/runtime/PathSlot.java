package io.weft.runtime;

import io.weft.internal.lifecycle.Resources;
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
final class PathSlot implements Paths {
  /** Commits a negotiated path, and returns its link. */
  interface Commit {
    Link run() throws Refusal;
  }

  private record Held(long id, Plan plan, Link link) {}

  /** The other end repeats it every second or two, for as long as it holds. */
  private static final Duration COMPLAINT_LASTS = Duration.ofSeconds(5);

  private final Route route;
  private final Clock clock;

  /**
   * Held while a path is committed, so that both ends get paths in one order. Taken before this.
   */
  private final Object order = new Object();

  // Guarded by this.
  private @Nullable Held latest;
  private boolean taken = true;
  private boolean failing;
  private OptionalLong complaintNanos = OptionalLong.empty();
  private @Nullable String obstacle;
  private @Nullable String whyEnded;

  /** Makes one that keeps {@code route} up to date. */
  PathSlot(Route route, Clock clock) {
    this.clock = clock;
    this.route = route;
  }

  /**
   * Commits a path, if the one in use is in trouble or worse. Otherwise it aborts it.
   *
   * @param ranking the stacks in order of preference; none at the end that does not choose
   */
  boolean offer(long id, Plan plan, Assembly whole, List<Assembly> ranking, Commit commit)
      throws Refusal {
    synchronized (order) {
      int rank = ranking.indexOf(plan.assembly());
      if (rank >= 0
          && !troubled()
          && stack().filter(now -> ranking.indexOf(now) <= rank).isPresent()) {

        return false;
      }
      Held fresh = new Held(id, plan, commit.run());
      route.moveTo(whole);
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
    complaintNanos = OptionalLong.empty();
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
  synchronized void complain(long path) {
    complaintNanos = path == pathId() ? OptionalLong.of(clock.nanos()) : complaintNanos;
    notifyAll();
  }

  synchronized long pathId() {
    return latest == null ? 0 : latest.id();
  }

  synchronized Optional<Assembly> stack() {
    return Optional.ofNullable(latest).map(held -> held.plan().assembly());
  }

  /** Returns whether a third party handles the bytes. */
  synchronized boolean poor() {
    return latest != null && latest.plan().isRelayed();
  }

  synchronized boolean troubled() {
    return whyEnded == null
        && (failing
            || (complaintNanos.isPresent()
                && !clock.hasPassed(COMPLAINT_LASTS, complaintNanos.getAsLong())));
  }

  /** Waits for trouble, and tells whether it came in time. It throws once the slot has ended. */
  synchronized boolean awaitTrouble(long nanos) throws IOException {
    long start = clock.nanos();
    for (long left = nanos; !troubled() && whyEnded == null && left > 0; ) {
      clock.await(this, left);
      left = nanos - (clock.nanos() - start);
    }
    if (whyEnded != null) {
      throw new ClosedChannelException();
    }
    return troubled();
  }

  synchronized void noteObstacle(String why) {
    obstacle = why;
  }

  @Override
  public synchronized Optional<String> obstacle() {
    return Optional.ofNullable(obstacle);
  }

  void end(String reason) {
    Link missed;
    synchronized (this) {
      whyEnded = whyEnded != null ? whyEnded : reason;
      missed = untaken();
      latest = null;
      notifyAll();
    }
    Resources.closeQuietly(missed);
  }

  synchronized void checkOpen() throws Refusal {
    if (whyEnded != null) {
      throw new Refusal(Refusal.Kind.GONE, whyEnded);
    }
  }

  @Override
  public void close() {
    end("the connection is closed");
  }
}
