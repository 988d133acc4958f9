package io.weft.internal.fabric;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Orders equally good adapters so that the processes of a host use all of them: those on the NUMA
 * node of this process come first, and each rank starts at another.
 *
 * @param rank any number that differs between neighbouring processes
 * @param isNear whether an adapter or port is attached to a processor that this process may run on
 */
public record AdapterOrder(int rank, Predicate<String> isNear) {
  /** Weft's own comes first, since all ranks of one launcher share that launcher's Slurm task. */
  private static final List<String> RANK_VARIABLES =
      List.of(
          "WEFT_RANK",
          "OMPI_COMM_WORLD_LOCAL_RANK",
          "MPI_LOCALRANKID",
          "PALS_LOCAL_RANKID",
          "FLUX_TASK_LOCAL_ID",
          "SLURM_LOCALID");

  private static final String ALLOWED_CPUS = "Cpus_allowed_list:";

  public static AdapterOrder ofThisProcess() {
    BitSet allowed = allowedCpus();
    return new AdapterOrder(
        rank(System.getenv()),
        port ->
            RdmaAdapters.attribute(port.split(":", 2)[0], "device/local_cpulist")
                .filter(local -> cpus(local).intersects(allowed))
                .isPresent());
  }

  private static int rank(Map<String, String> variables) {
    return RANK_VARIABLES.stream()
        .map(name -> variables.getOrDefault(name, ""))
        .filter(value -> value.matches("\\d{1,9}"))
        .map(Integer::valueOf)
        .findFirst()
        .orElseGet(() -> (int) ProcessHandle.current().pid());
  }

  private static BitSet allowedCpus() {
    try {
      return Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1).stream()
          .filter(line -> line.startsWith(ALLOWED_CPUS))
          .map(line -> cpus(line.substring(ALLOWED_CPUS.length()).strip()))
          .findAny()
          .orElseGet(BitSet::new);
    } catch (IOException noProc) {
      return new BitSet();
    }
  }

  /** Reads the kernel's form of a set, as in {@code 0-15,32}. */
  private static BitSet cpus(String list) {
    BitSet cpus = new BitSet();
    for (String range : list.split(",", -1)) {
      if (range.matches("\\d{1,5}(-\\d{1,5})?")) {
        String[] ends = range.split("-", -1);
        cpus.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
      }
    }
    return cpus;
  }

  /**
   * Sorts by {@code bestFirst}, and then by this order. Items of one adapter keep their order.
   *
   * @param adapterOf gives a name such as {@code cxi0} or {@code mlx5_0:1}
   */
  public <T> List<T> sort(List<T> items, Comparator<T> bestFirst, Function<T, String> adapterOf) {
    List<T> sorted = new ArrayList<>(items);
    sorted.sort(bestFirst);
    for (int from = 0, to = 0; from < sorted.size(); from = to) {
      while (to < sorted.size() && bestFirst.compare(sorted.get(from), sorted.get(to)) == 0) {
        to++;
      }
      List<T> equals = sorted.subList(from, to);
      List<String> order = order(equals.stream().map(adapterOf).distinct().sorted().toList());
      equals.sort(Comparator.comparingInt(item -> order.indexOf(adapterOf.apply(item))));
    }
    return sorted;
  }

  private List<String> order(List<String> adapters) {
    List<String> near = new ArrayList<>();
    List<String> far = new ArrayList<>();
    adapters.forEach(adapter -> (isNear.test(adapter) ? near : far).add(adapter));
    Collections.rotate(near, -rank);
    Collections.rotate(far, -rank);
    near.addAll(far);
    return near;
  }
}
