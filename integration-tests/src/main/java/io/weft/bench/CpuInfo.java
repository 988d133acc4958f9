package io.weft.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The cores of this Linux machine, and what {@code /proc} tells of it. */
final class CpuInfo {
  /** Two cores: one for the end that answers, and one for the end that measures. */
  record Cores(int server, int client) {}

  private CpuInfo() {}

  /** Returns the first two cores that this process may use, but not two threads of one core. */
  static Cores cores() throws IOException {
    List<Integer> allowed = list(field("/proc/self/status", "Cpus_allowed_list").orElse(""));
    if (allowed.size() < 2) {
      throw new IllegalStateException("the benchmarks need two cores, and may use " + allowed);
    }
    int first = allowed.getFirst();
    Path file = Path.of("/sys/devices/system/cpu/cpu" + first + "/topology/thread_siblings_list");
    List<Integer> siblings = Files.exists(file) ? list(Files.readString(file)) : List.of(first);
    return new Cores(
        first,
        allowed.stream().filter(cpu -> !siblings.contains(cpu)).findFirst().orElse(allowed.get(1)));
  }

  /** Reads a list such as {@code 0-3,8}. */
  private static List<Integer> list(String text) {
    List<Integer> cpus = new ArrayList<>();
    for (String range : text.strip().split(",", -1)) {
      String[] ends = range.split("-", -1);
      IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
          .forEach(cpus::add);
    }
    return cpus;
  }

  /**
   * Pins the calling thread alone. A whole JVM on one core would take itself for a small machine,
   * and its compiler would compete with the thread that spins.
   */
  @SuppressWarnings("restricted")
  static void pinThread(int core) throws IOException {
    Linker linker = Linker.nativeLinker();
    int result;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment mask = arena.allocate(JAVA_LONG, core / Long.SIZE + 1L);
      mask.setAtIndex(JAVA_LONG, core / Long.SIZE, 1L << (core % Long.SIZE));
      result =
          (int)
              linker
                  .downcallHandle(
                      linker.defaultLookup().findOrThrow("sched_setaffinity"),
                      FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS))
                  .invokeExact(0, mask.byteSize(), mask);
    } catch (Throwable e) {
      throw new IOException("cannot call sched_setaffinity", e);
    }
    if (result != 0) {
      throw new IOException("cannot pin a thread to core " + core);
    }
  }

  static String describe() throws IOException {
    Cores cores = cores();
    return "%s, cores %d and %d of %d; Linux %s; Java %s."
        .formatted(
            field("/proc/cpuinfo", "model name").orElse(System.getProperty("os.arch")),
            cores.server(),
            cores.client(),
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.version"),
            Runtime.version());
  }

  /** Returns the value of the first line of the form {@code name: value}. */
  static Optional<String> field(String file, String name) throws IOException {
    return Files.readAllLines(Path.of(file)).stream()
        .map(line -> line.split(":", 2))
        .filter(parts -> parts.length == 2 && parts[0].strip().equals(name))
        .map(parts -> parts[1].strip())
        .findFirst();
  }
}
