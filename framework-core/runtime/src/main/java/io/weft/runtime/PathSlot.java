package io.weft.runtime;

import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import io.weft.spi.Trait;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The path that one moving layer is on, and whether it works. Nothing is closed under its lock. */
final class PathSlot implements Paths {
  private record Held(Conversation conversation, Link link) {}

  /** The other end repeats it every second or two, for as long as it holds. */
  private static final Duration COMPLAINT_LASTS = Duration.ofSeconds(5);

  private final Route route;

  /**
   * Held while a path is committed, so that both ends get paths in one order. Taken before this.
   */
  private final Object order = new Object();

  // Guarded by this.
  private @Nullable Held latest;
  private boolean taken = true;
  private boolean failing;
  private @Nullable Deadline complaint;
  private @Nullable String obstacle;
  private @Nullable String whyEnded;

  /** Makes one that keeps {@code route} up to date. */
  PathSlot(Route route) {
    this.route = route;
  }

  /**
   * Commits a path, if the one in use is in trouble or worse. Otherwise it aborts it.
   *
   * @param ranking the stacks in order of preference; none at the end that does not choose
   */
  boolean offer(Conversation path, List<Assembly> ranking) throws Refusal {
    synchronized (order) {
      int rank = ranking.indexOf(path.plan.assembly());
      if (rank >= 0
          && !troubled()
          && stack().filter(now -> ranking.indexOf(now) <= rank).isPresent()) {
        path.abort(new Refusal(Refusal.Kind.ASSEMBLY, "the path in use is as good"));
        return false;
      }
      Held fresh = new Held(path, path.commit("the path to " + path.request.peer()).lend());
      route.moveTo(path.whole);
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
    complaint = null;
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
      await(Deadline.NONE);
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
    complaint = path == pathId() ? Deadline.after(COMPLAINT_LASTS) : complaint;
    notifyAll();
  }

  synchronized long pathId() {
    return latest == null ? 0 : latest.conversation().id;
  }

  synchronized Optional<Assembly> stack() {
    return Optional.ofNullable(latest).map(held -> held.conversation().plan.assembly());
  }

  /** Returns whether a third party handles the bytes. */
  synchronized boolean poor() {
    return latest != null
        && latest.conversation().plan.providers().getLast().descriptor.has(Trait.NEEDS_ENCRYPTION);
  }

  synchronized boolean troubled() {
    return whyEnded == null && (failing || (complaint != null && !complaint.expired()));
  }

  /** Waits for trouble, and tells whether it came in time. It throws once the slot has ended. */
  synchronized boolean awaitTrouble(Deadline deadline) throws IOException {
    while (!troubled() && whyEnded == null && !deadline.expired()) {
      await(deadline);
    }
    if (whyEnded != null) {
      throw new ClosedChannelException();
    }
    return troubled();
  }

  @SuppressWarnings("WaitNotInLoop") // The callers loop.
  private void await(Deadline deadline) throws InterruptedIOException {
    try {
      wait(deadline.timeoutMillis());
    } catch (InterruptedException e) {
      throw Background.interrupted();
    }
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
