package io.weft.component.unix;

import static io.weft.component.unix.UnixHeader.EPOLLIN;
import static io.weft.component.unix.UnixHeader.EPOLLONESHOT;
import static io.weft.component.unix.UnixHeader.EPOLLOUT;
import static io.weft.component.unix.UnixHeader.EPOLL_CTL_ADD;
import static io.weft.component.unix.UnixHeader.EPOLL_CTL_DEL;
import static io.weft.component.unix.UnixHeader.EPOLL_CTL_MOD;
import static io.weft.component.unix.UnixHeader.EVENT;
import static io.weft.component.unix.UnixHeader.EVENTS;
import static io.weft.component.unix.UnixHeader.EVENT_FD;
import static io.weft.component.unix.UnixHeader.O_CLOEXEC;
import static java.util.Objects.requireNonNull;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.spi.Direction;
import io.weft.spi.Watch;
import io.weft.support.foreign.Function;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Wakes those who wait for a node's Unix sockets, which a {@code Selector} cannot register. One
 * platform thread waits in the kernel for all of them, so a virtual thread only parks. A socket is
 * armed for one wake-up at a time, and costs nothing while its user is busy or spins.
 */
final class Epoll implements Closeable {
  private static final int MAX_EVENTS = 64;

  private static final Function CONTROL = Libc.function("epoll_ctl");
  private static final Function WAIT = Libc.function("epoll_wait");

  private static final class Waiters {
    @Nullable Watch reader;
    @Nullable Watch writer;
  }

  private final CleanupStack undo = new CleanupStack();
  private final int epoll;
  private final int stop;
  private final long request;
  private final long results;

  // Guarded by this, as the request is.
  private final Map<Integer, Waiters> sockets = new HashMap<>();
  private boolean closed;

  Epoll() throws IOException {
    try {
      NativeMemory memory = undo.own(new NativeMemory());
      request = memory.allocate(EVENT);
      results = memory.allocate(MAX_EVENTS * EVENT.bytes());
      epoll = own(Libc.function("epoll_create1").attempt(O_CLOEXEC));
      stop = own(Libc.function("eventfd").attempt(0, O_CLOEXEC));
      control(EPOLL_CTL_ADD, stop, EPOLLIN);
    } catch (IOException e) {
      undo.close();
      throw e;
    }
    Thread.ofPlatform().name("weft-unix").daemon().start(this::run);
  }

  private int own(Function.Outcome made) throws IOException {
    int fd = checked(made);
    undo.add(() -> Libc.function("close").call(fd));
    return fd;
  }

  private static int checked(Function.Outcome outcome) throws IOException {
    if ((int) outcome.value() < 0) {
      throw new IOException("cannot watch a Unix socket: " + Libc.describe(outcome.errno()));
    }
    return (int) outcome.value();
  }

  synchronized void add(int fd) throws IOException {
    if (closed) {
      throw new ClosedChannelException();
    }
    control(EPOLL_CTL_ADD, fd, EPOLLONESHOT);
    sockets.put(fd, new Waiters());
  }

  /** Wakes {@code watch} once, when an added socket is ready in that direction or has ended. */
  synchronized void watch(int fd, Direction direction, Watch watch) {
    Waiters waiters = requireNonNull(sockets.get(fd));
    if (direction == Direction.READ) {
      waiters.reader = watch;
    } else {
      waiters.writer = watch;
    }
    arm(fd, waiters);
  }

  /** Must come before the socket is closed. */
  synchronized void remove(int fd) {
    sockets.remove(fd);
    CONTROL.call(epoll, EPOLL_CTL_DEL, fd, request, 0, 0, 0, 0);
    stopIfDone();
  }

  /** The thread goes on until the last socket has been removed. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      stopIfDone();
    }
  }

  private void stopIfDone() {
    if (closed && sockets.isEmpty()) {
      Libc.function("eventfd_write").call(stop, 1);
    }
  }

  private void control(int operation, int fd, int events) throws IOException {
    checked(CONTROL.attempt(epoll, operation, fd, request(fd, events)));
  }

  /** Changing a socket that has been added allocates nothing in the kernel, and cannot fail. */
  private void arm(int fd, Waiters waiters) {
    int events = (waiters.reader == null ? 0 : EPOLLIN) | (waiters.writer == null ? 0 : EPOLLOUT);
    if (events != 0) {
      CONTROL.call(epoll, EPOLL_CTL_MOD, fd, request(fd, events | EPOLLONESHOT), 0, 0, 0, 0);
    }
  }

  private long request(int fd, int events) {
    EVENTS.set(request, events);
    EVENT_FD.set(request, fd);
    return request;
  }

  private void run() {
    List<Watch> due = new ArrayList<>();
    // A wait that a signal cuts short counts as -1 events.
    while (collect((int) WAIT.call(epoll, results, MAX_EVENTS, -1, 0, 0, 0, 0), due)) {
      due.forEach(Watch::wake);
      due.clear();
    }
    undo.close();
  }

  /** Returns false once it is time to stop. */
  private synchronized boolean collect(int count, List<Watch> due) {
    for (int i = 0; i < count; i++) {
      long event = results + (long) i * EVENT.bytes();
      int fd = (int) EVENT_FD.get(event);
      if (fd == stop) {
        return false;
      }
      Waiters waiters = sockets.get(fd);
      if (waiters != null) {
        // An error or a hang-up concerns both.
        long events = EVENTS.get(event);
        if (waiters.reader != null && events != EPOLLOUT) {
          due.add(waiters.reader);
          waiters.reader = null;
        }
        if (waiters.writer != null && events != EPOLLIN) {
          due.add(waiters.writer);
          waiters.writer = null;
        }
        arm(fd, waiters);
      }
    }
    return true;
  }
}
