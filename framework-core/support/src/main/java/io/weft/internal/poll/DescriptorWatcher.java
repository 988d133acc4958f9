package io.weft.internal.poll;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Runs tasks when native descriptors, which a {@link Selector} cannot register, are readable. It
 * calls {@code poll(2)} on a platform thread of its own, because a blocking foreign call would hold
 * a virtual thread's carrier. Only a sleep pays for the extra hand-off.
 */
public final class DescriptorWatcher implements Closeable {
  private static final Function POLL = Libc.function("poll");
  private static final Function READ = Libc.function("read");
  private static final Function WRITE = Libc.function("write");
  private static final Function CLOSE = Libc.function("close");

  private final NativeMemory memory = new NativeMemory();
  private final long oneByte = memory.word();
  private final int pipeOut;
  private final int pipeIn;

  // Guarded by this. The pipe holds one byte exactly while nudged is set.
  private final Map<Integer, Set<Runnable>> tasks = new HashMap<>();
  private boolean polling;
  private boolean nudged;
  private boolean closed;

  private DescriptorWatcher() throws IOException {
    long ends = memory.word();
    if ((int) Libc.function("pipe").call(ends) != 0) {
      memory.close();
      throw new IOException("cannot make a pipe; raise the limit on open files (ulimit -n)");
    }
    ByteBuffer both = NativeMemory.view(ends, Long.BYTES).order(ByteOrder.nativeOrder());
    pipeOut = both.getInt();
    pipeIn = both.getInt();
  }

  public static DescriptorWatcher start() throws IOException {
    var watcher = new DescriptorWatcher();
    Thread.ofPlatform().name("weft-descriptors").daemon().start(watcher::run);
    return watcher;
  }

  /**
   * Runs a task once, when the descriptor is readable. It always starts a new round, since a number
   * that is being polled may name a new file by now.
   */
  public synchronized void watch(int fd, Runnable task) {
    tasks.computeIfAbsent(fd, _ -> new HashSet<>()).add(task);
    nudge();
  }

  /** Drops the tasks of a descriptor that is about to be closed, which a poll would keep open. */
  public synchronized void forget(int fd) {
    if (tasks.remove(fd) != null) {
      nudge();
    }
  }

  @Override
  public synchronized void close() {
    nudge();
    closed = true;
  }

  private void nudge() {
    if (polling && !nudged && !closed) {
      nudged = true;
      WRITE.call(pipeIn, oneByte, 1);
    }
  }

  private void run() {
    for (List<Integer> fds = nextRound(); !fds.isEmpty(); fds = nextRound()) {
      poll(fds).forEach(Runnable::run);
    }
    CLOSE.call(pipeOut);
    CLOSE.call(pipeIn);
    memory.close();
  }

  private List<Runnable> poll(List<Integer> fds) {
    try (NativeMemory scratch = new NativeMemory()) {
      long stride = Libc.POLLFD.bytes();
      long table = scratch.allocate(Libc.POLLFD.bytes() * fds.size());
      for (int i = 0; i < fds.size(); i++) {
        Libc.POLLFD_FD.set(table + i * stride, fds.get(i));
        Libc.POLLFD_EVENTS.set(table + i * stride, Libc.POLLIN);
      }
      POLL.call(table, fds.size(), -1);
      List<Runnable> due = new ArrayList<>();
      synchronized (this) {
        polling = false;
        for (int i = 0; i < fds.size(); i++) {
          if (Libc.POLLFD_REVENTS.get(table + i * stride) != 0) {
            due.addAll(Objects.requireNonNullElse(tasks.remove(fds.get(i)), Set.of()));
          }
        }
      }
      return due;
    }
  }

  /** Returns the descriptors to poll, or none once closed. */
  private synchronized List<Integer> nextRound() {
    if (closed) {
      return List.of();
    }
    if (nudged) {
      nudged = false;
      READ.call(pipeOut, oneByte, 1);
    }
    polling = true;
    List<Integer> fds = new ArrayList<>(tasks.keySet());
    fds.add(pipeOut);
    return fds;
  }
}
