package io.weft.runtime.bootstrap;

import io.weft.Member;
import io.weft.MemberEvent;
import io.weft.MemberWatcher;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The events that one watcher has not taken. A long queue drops each join whose departure waits
 * too, so its length is bounded by a multiple of the grid's size.
 */
final class MemberEventQueue implements MemberWatcher {
  static final int MIN_LIMIT = 4096;

  private final Consumer<MemberEventQueue> onClose;

  // Guarded by this.
  private final ArrayDeque<MemberEvent> events = new ArrayDeque<>();
  private int limit = MIN_LIMIT;
  private boolean closed;

  MemberEventQueue(Consumer<MemberEventQueue> onClose) {
    this.onClose = onClose;
  }

  /** Adds an event. A departure must have the same {@link Member} as its join. */
  synchronized void add(MemberEvent event) {
    events.add(event);
    if (events.size() > limit) {
      Map<Member, MemberEvent> kept = new LinkedHashMap<>();
      for (MemberEvent next : events) {
        kept.merge(next.member(), next, (_, _) -> null);
      }
      events.clear();
      events.addAll(kept.values());
      limit = Math.max(MIN_LIMIT, 2 * events.size());
    }
    notifyAll();
  }

  @Override
  public MemberEvent take() throws IOException {
    return next(Deadline.NONE).orElseThrow();
  }

  @Override
  public Optional<MemberEvent> poll(Duration timeout) throws IOException {
    return next(Deadline.after(timeout));
  }

  private synchronized Optional<MemberEvent> next(Deadline deadline) throws IOException {
    try {
      while (!closed && events.isEmpty() && !deadline.expired()) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline.remainingNanos());
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    if (closed) {
      throw new ClosedChannelException();
    }
    return Optional.ofNullable(events.poll());
  }

  @Override
  public void close() {
    onClose.accept(this);
    synchronized (this) {
      closed = true;
      events.clear();
      notifyAll();
    }
  }
}
