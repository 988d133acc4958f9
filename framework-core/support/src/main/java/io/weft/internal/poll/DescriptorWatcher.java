package io.weft.internal.poll;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Direction;
import io.weft.support.foreign.Function;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs tasks when native file descriptors, which a {@link Selector} cannot register, are ready. It
 * calls {@code epoll_wait(2)} on a platform thread of its own, because a blocking foreign call
 * would hold a virtual thread's carrier. A descriptor is armed for one event at a time, so it costs
 * nothing while its user is busy or spins. Tasks run on that thread, with no lock held.
 */
public final class DescriptorWatcher implements Closeable {
  private static final int MAX_EVENTS = 64;
  private static final Function CONTROL = Libc.function("epoll_ctl");
  private static final Function WAIT = Libc.function("epoll_wait");

  /** The tasks that wait for one descriptor. */
  private record Waiters(List<Runnable> readers, List<Runnable> writers) {
    int events() {
      return (readers.isEmpty() ? 0 : Libc.EPOLLIN) | (writers.isEmpty() ? 0 : Libc.EPOLLOUT);
    }
  }

  private final CleanupStack cleanup = new CleanupStack();
  private final int epoll;
  private final int stopEvent;
  private final long results;

  /** The tasks that the thread has yet to run. They outlast a shortage of memory. */
  private final List<Runnable> due = new ArrayList<>(2 * MAX_EVENTS);

  // Guarded by this.
  private final long request;
  private final Map<Integer, Waiters> waiting = new HashMap<>();
  private final Set<Integer> retained = new HashSet<>();
  private boolean closed;

  private DescriptorWatcher() throws IOException {
    try {
      NativeMemory memory = cleanup.own(new NativeMemory());
      request = memory.allocate(Libc.EPOLL_EVENT);
      results = memory.allocate(MAX_EVENTS * Libc.EPOLL_EVENT.bytes());
      epoll = own(Libc.function("epoll_create1").attempt(Libc.O_CLOEXEC));
      stopEvent = own(Libc.function("eventfd").attempt(0, Libc.O_CLOEXEC));
      add(stopEvent, Libc.EPOLLIN);
    } catch (IOException e) {
      cleanup.close();
      throw e;
    }
  }

  public static DescriptorWatcher start() throws IOException {
    DescriptorWatcher watcher = new DescriptorWatcher();
    Threads.startDaemon("weft-descriptors", () -> Threads.retryIfOutOfMemory(watcher::run));
    return watcher;
  }

  private int own(Function.Outcome created) throws IOException {
    int fd = checked(created);
    cleanup.add(() -> Libc.function("close").call(fd));
    return fd;
  }

  private static int checked(Function.Outcome outcome) throws IOException {
    if ((int) outcome.value() < 0) {
      throw new IOException("cannot watch a file descriptor: " + Libc.describe(outcome.errno()));
    }
    return (int) outcome.value();
  }

  /** Keeps the thread running, even after {@link #close}, until the descriptor is forgotten. */
  public synchronized void retain(int fd) throws ClosedChannelException {
    if (closed) {
      throw new ClosedChannelException();
    }
    retained.add(fd);
  }

  /**
   * Runs a task once, when the descriptor is ready in that direction, has failed or has hung up. A
   * task that equals one which is waiting is not added again.
   */
  public synchronized void watch(int fd, Direction direction, Runnable task) throws IOException {
    if (isStopped()) {
      throw new ClosedChannelException();
    }
    Waiters waiters =
        waiting.computeIfAbsent(fd, _ -> new Waiters(new ArrayList<>(), new ArrayList<>()));
    List<Runnable> tasks = direction == Direction.READ ? waiters.readers() : waiters.writers();
    if (!tasks.contains(task)) {
      tasks.add(task);
    }
    // The kernel drops a descriptor when it is closed, so a known number may be new to it.
    if (!rearm(fd, waiters)) {
      add(fd, waiters.events() | Libc.EPOLLONESHOT);
    }
  }

  /** Drops the tasks of a descriptor. Call it before the descriptor is closed. */
  public synchronized void forget(int fd) {
    if (waiting.remove(fd) != null && !isStopped()) {
      CONTROL.call(epoll, Libc.EPOLL_CTL_DEL, fd, request, 0, 0, 0, 0);
    }
    if (retained.remove(fd)) {
      signalIfStopped();
    }
  }

  /** Ends the thread, as soon as no descriptor is {@linkplain #retain retained}. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      signalIfStopped();
    }
  }

  /** Once this is true, the thread may release the native resources at any time. */
  private boolean isStopped() {
    return closed && retained.isEmpty();
  }

  private void signalIfStopped() {
    if (isStopped()) {
      Libc.function("eventfd_write").call(stopEvent, 1);
    }
  }

  private void add(int fd, int events) throws IOException {
    checked(CONTROL.attempt(epoll, Libc.EPOLL_CTL_ADD, fd, request(fd, events)));
  }

  private boolean rearm(int fd, Waiters waiters) {
    long event = request(fd, waiters.events() | Libc.EPOLLONESHOT);
    return (int) CONTROL.call(epoll, Libc.EPOLL_CTL_MOD, fd, event, 0, 0, 0, 0) == 0;
  }

  private long request(int fd, int events) {
    Libc.EPOLL_EVENT_EVENTS.set(request, events);
    Libc.EPOLL_EVENT_FD.set(request, fd);
    return request;
  }

  private void run() {
    do {
      for (; !due.isEmpty(); due.removeLast()) {
        due.getLast().run();
      }
      // A wait that a signal interrupts returns -1, which counts as no events.
    } while (collect((int) WAIT.call(epoll, results, MAX_EVENTS, -1, 0, 0, 0, 0)));
    cleanup.close();
  }

  /** Moves the tasks of the ready descriptors to {@code due}. Returns false once it is stopped. */
  private synchronized boolean collect(int count) {
    for (int i = 0; i < count; i++) {
      long event = results + (long) i * Libc.EPOLL_EVENT.bytes();
      int fd = (int) Libc.EPOLL_EVENT_FD.get(event);
      Waiters waiters = waiting.get(fd);
      if (waiters != null) {
        // An error or a hang-up concerns both directions.
        long events = Libc.EPOLL_EVENT_EVENTS.get(event);
        if (events != Libc.EPOLLOUT) {
          moveAll(waiters.readers(), due);
        }
        if (events != Libc.EPOLLIN) {
          moveAll(waiters.writers(), due);
        }
        if (waiters.events() != 0) {
          rearm(fd, waiters);
        }
      }
    }
    return !isStopped();
  }

  private static void moveAll(List<Runnable> from, List<Runnable> to) {
    while (!from.isEmpty()) {
      to.add(from.removeLast());
    }
  }
}
