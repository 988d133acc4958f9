package io.weft.cli.job;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** Counts the cores that this process may use. As in Open MPI, hardware threads count as one. */
public final class UsableCores {
  private static final String ALLOWED = "Cpus_allowed_list:";

  private UsableCores() {}

  /** Returns that number, within the process's affinity and CPU quota. */
  public static int count() {
    int threads = Runtime.getRuntime().availableProcessors();
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
        if (line.startsWith(ALLOWED)) {
          String cpus = line.substring(ALLOWED.length()).strip();
          return Math.clamp(countIn(cpus, Path.of("/sys/devices/system/cpu")), 1, threads);
        }
      }
      return threads;
    } catch (IOException noTopology) {
      return threads;
    }
  }

  /** Counts the cores of a list such as {@code 0-3,8}, and leaves out CPUs that are offline. */
  static int countIn(String cpus, Path topology) throws IOException {
    Set<String> cores = new HashSet<>();
    for (String range : cpus.split(",", -1)) {
      String[] ends = range.split("-", -1);
      int last = Integer.parseInt(ends[ends.length - 1]);
      for (int cpu = Integer.parseInt(ends[0]); cpu <= last; cpu++) {
        Path siblings = topology.resolve("cpu" + cpu + "/topology/thread_siblings_list");
        if (Files.exists(siblings)) {
          cores.add(Files.readString(siblings));
        }
      }
    }
    if (cores.isEmpty()) {
      throw new IOException(topology + " describes none of the CPUs " + cpus);
    }
    return cores.size();
  }
}
