package io.weft.support.link;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.weft.spi.Watch;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.channels.Selector;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Turns readable native descriptors, which a {@link Selector} cannot register, into wake-ups. It
 * calls {@code poll(2)} on a platform thread of its own, because a blocking foreign call would hold
 * a virtual thread's carrier. Only a sleep pays for the extra hand-off.
 */
final class DescriptorWatcher implements Closeable {
  // struct pollfd { int fd; short events; short revents; }
  private static final long POLLFD_BYTES = 8;
  private static final long EVENTS_OFFSET = 4;
  private static final long REVENTS_OFFSET = 6;
  private static final short POLLIN = 1;

  private static final FunctionDescriptor TRANSFER =
      FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG);
  private static final MethodHandle POLL =
      libc("poll", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT));
  private static final MethodHandle PIPE = libc("pipe", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  private static final MethodHandle READ = libc("read", TRANSFER);
  private static final MethodHandle WRITE = libc("write", TRANSFER);
  private static final MethodHandle CLOSE =
      libc("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));

  private final int pipeOut;
  private final int pipeIn;
  private final MemorySegment oneByte = Arena.ofAuto().allocate(1);

  // Guarded by this. The pipe holds one byte exactly while nudged is set.
  private final Map<Integer, Set<Watch>> watches = new HashMap<>();
  private boolean nudged;
  private boolean closed;

  private DescriptorWatcher(int pipeOut, int pipeIn) {
    this.pipeOut = pipeOut;
    this.pipeIn = pipeIn;
  }

  static DescriptorWatcher start() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment ends = arena.allocate(JAVA_INT, 2);
      if (call(PIPE, ends) != 0) {
        throw new IOException("cannot make a pipe; raise the limit on open files (ulimit -n)");
      }
      var watcher = new DescriptorWatcher(ends.get(JAVA_INT, 0), ends.getAtIndex(JAVA_INT, 1));
      Thread.ofPlatform().name("weft-descriptors").daemon().start(watcher::run);
      return watcher;
    }
  }

  /** Always starts a new round, since a number that is being polled may name a new file by now. */
  synchronized void watch(int fd, Watch watch) {
    watches.computeIfAbsent(fd, _ -> new HashSet<>()).add(watch);
    nudge();
  }

  @Override
  public synchronized void close() {
    nudge();
    closed = true;
  }

  private void nudge() {
    if (!nudged && !closed) {
      nudged = true;
      call(WRITE, pipeIn, oneByte, 1L);
    }
  }

  private void run() {
    for (List<Integer> fds = nextRound(); !fds.isEmpty(); fds = nextRound()) {
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment table = arena.allocate(POLLFD_BYTES * fds.size(), Integer.BYTES);
        for (int i = 0; i < fds.size(); i++) {
          table.set(JAVA_INT, i * POLLFD_BYTES, fds.get(i));
          table.set(JAVA_SHORT, i * POLLFD_BYTES + EVENTS_OFFSET, POLLIN);
        }
        call(POLL, table, (long) fds.size(), -1);
        for (int i = 0; i < fds.size(); i++) {
          if (table.get(JAVA_SHORT, i * POLLFD_BYTES + REVENTS_OFFSET) != 0) {
            take(fds.get(i)).forEach(Watch::wake);
          }
        }
      }
    }
    call(CLOSE, pipeOut);
    call(CLOSE, pipeIn);
  }

  /** Returns the descriptors to poll, or none once closed. */
  private synchronized List<Integer> nextRound() {
    if (closed) {
      return List.of();
    }
    if (nudged) {
      nudged = false;
      call(READ, pipeOut, oneByte, 1L);
    }
    return Stream.concat(Stream.of(pipeOut), watches.keySet().stream()).toList();
  }

  private synchronized Set<Watch> take(int fd) {
    return Objects.requireNonNullElse(watches.remove(fd), Set.of());
  }

  @SuppressWarnings("restricted")
  private static MethodHandle libc(String name, FunctionDescriptor signature) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature);
  }

  private static long call(MethodHandle function, Object... arguments) {
    try {
      return ((Number) function.invokeWithArguments(arguments)).longValue();
    } catch (Throwable e) {
      throw new IllegalStateException("a call into libc failed", e);
    }
  }
}
