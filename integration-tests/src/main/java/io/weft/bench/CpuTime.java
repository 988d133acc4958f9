package io.weft.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The user and system time of processes with all their descendants. Running processes count to the
 * nanosecond, and children that have been waited for to 10 ms.
 */
final class CpuTime {
  private static final long TICK_NANOS = 10_000_000;

  /** Where cutime is in {@code /proc/PID/stat}, counted from the field after the name. */
  private static final int CHILDREN_FIELD = 13;

  private static final MethodHandle GET_CLOCK = function("clock_getcpuclockid");
  private static final MethodHandle READ_CLOCK = function("clock_gettime");

  private final List<Long> pids;
  private final long startNanos;

  private CpuTime(List<Long> pids) throws IOException {
    this.pids = pids;
    startNanos = totalNanos(pids);
  }

  /** Starts to count. For commands that start later and end, give this process's own pid. */
  static CpuTime start(List<Long> pids) throws IOException {
    return new CpuTime(pids);
  }

  /** Returns the time used since the start. The given processes must still run. */
  long nanos() throws IOException {
    return totalNanos(pids) - startNanos;
  }

  /** Returns the time that those running processes and their descendants have ever used. */
  static long totalNanos(List<Long> pids) throws IOException {
    long nanos = 0;
    Set<ProcessHandle> counted = new HashSet<>();
    for (long pid : pids) {
      ProcessHandle root =
          ProcessHandle.of(pid).orElseThrow(() -> new IOException("process " + pid + " has ended"));
      for (ProcessHandle member : Stream.concat(Stream.of(root), root.descendants()).toList()) {
        if (!counted.add(member)) {
          continue;
        }
        try {
          nanos += ownNanos(member.pid()) + endedChildrenNanos(member.pid());
        } catch (IOException e) {
          if (member.equals(root) || member.isAlive()) {
            throw e;
          }
        }
      }
    }
    return nanos;
  }

  private static long ownNanos(long pid) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment clock = arena.allocate(JAVA_INT);
      MemorySegment time = arena.allocate(JAVA_LONG, 2);
      if (call(GET_CLOCK, (int) pid, clock) != 0
          || call(READ_CLOCK, clock.get(JAVA_INT, 0), time) != 0) {
        throw new IOException("cannot read the CPU clock of process " + pid);
      }
      return time.getAtIndex(JAVA_LONG, 0) * 1_000_000_000 + time.getAtIndex(JAVA_LONG, 1);
    }
  }

  private static long endedChildrenNanos(long pid) throws IOException {
    String stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return TICK_NANOS
        * (Long.parseLong(fields[CHILDREN_FIELD]) + Long.parseLong(fields[CHILDREN_FIELD + 1]));
  }

  private static int call(MethodHandle function, int id, MemorySegment result) {
    try {
      return (int) function.invokeExact(id, result);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call the C library", e);
    }
  }

  @SuppressWarnings("restricted")
  private static MethodHandle function(String name) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name),
        FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
  }
}
