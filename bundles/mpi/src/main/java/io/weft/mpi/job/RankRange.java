package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.text.Text;
import java.security.SecureRandom;
import java.util.BitSet;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * The ranks of a job that one process is responsible for.
 *
 * @param job the job's name
 * @param size how many ranks the whole job has
 * @param first the lowest of these ranks
 * @param count how many these are
 */
public record RankRange(String job, int size, int first, int count) {
  /** The variable that names the job. */
  public static final String JOB = "WEFT_JOB";

  /** The variable with the number of ranks in all parts. */
  public static final String SIZE = "WEFT_JOB_SIZE";

  /** The variable with a part's lowest rank. */
  public static final String FIRST_RANK = "WEFT_FIRST_RANK";

  /** Names the node or the {@link LauncherPort} of the launcher that started this process. */
  static final String LAUNCHER = "WEFT_MPIRUN";

  static final String RANK = "WEFT_RANK";

  private static final int MAX_SIZE = 65_536;

  /** Leaves room in a node's 63 characters for a rank and a prefix. */
  private static final int MAX_JOB_CHARS = 40;

  /** Checks that the ranks exist. */
  public RankRange {
    job = NodeName.label("job name", job);
    if (job.length() > MAX_JOB_CHARS) {
      throw new IllegalArgumentException(
          "the job name has %s characters; the limit is %s".formatted(job.length(), MAX_JOB_CHARS));
    }
    if (size < 1 || size > MAX_SIZE || count < 1) {
      throw new IllegalArgumentException(
          "a job has 1 to %s ranks, not %s".formatted(MAX_SIZE, count < 1 ? count : size));
    }
    if (first < 0 || first > size - count) {
      throw new IllegalArgumentException(
          "a job of size %s has ranks 0 to %s, not %s to %s"
              .formatted(size, size - 1, first, (long) first + count - 1));
    }
  }

  /** Returns the ranks that a launcher is to start. */
  public static RankRange ofPart(Map<String, String> variables, int count) throws ConfigException {
    return part(variables, count, "");
  }

  private static RankRange part(Map<String, String> variables, int count, String defaultName)
      throws ConfigException {
    String job = variables.getOrDefault(JOB, "");
    int size = number(variables, SIZE, count);
    if (job.isEmpty() && size > count) {
      throw new ConfigException("a job of several parts needs a name: give --job or " + JOB);
    }
    String name = job.isEmpty() ? defaultName : job;
    if (name.isEmpty()) {
      name = "mpi-" + Long.toHexString(new SecureRandom().nextLong() >>> 24);
    }
    return new RankRange(name, size, number(variables, FIRST_RANK, 0), count);
  }

  /**
   * Returns the one rank that {@code weft mpirun}, another launcher or the user gave to a process.
   */
  static RankRange of(Map<String, String> variables) throws ConfigException {
    String job = variables.getOrDefault(JOB, "");
    try {
      if (!variables.getOrDefault(RANK, "").isEmpty()) {
        if (job.isEmpty()) {
          throw new ConfigException(RANK + " is set, so " + JOB + " must name the job");
        }
        return new RankRange(job, number(variables, SIZE, 1), number(variables, RANK, 0), 1);
      }
      LauncherTask task = LauncherTask.of(variables).orElse(null);
      if (task == null) {
        return ofPart(variables, 1);
      }
      if (task.count() == 0 && (job.isEmpty() || number(variables, SIZE, 0) == 0)) {
        throw new ConfigException(
            "%s started this process, and does not say how many it started: give --job and --size"
                .formatted(task.launcher()));
      }
      if (task.count() > 1 && job.isEmpty() && task.job().isEmpty()) {
        throw new ConfigException(
            "%s started this process as one of %s, and does not name their job: give --job"
                .formatted(task.launcher(), task.count()));
      }
      RankRange part = part(variables, Math.max(1, task.count()), task.job());
      return new RankRange(part.job, part.size, part.first + task.index(), 1);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.reason(e), e);
    }
  }

  /** Returns how many ranks a process with no {@code weft mpirun} is the first of, or else 0. */
  static int ranksLedBy(Map<String, String> variables) throws ConfigException {
    if (!variables.getOrDefault(RANK, "").isEmpty()) {
      return 1;
    }
    return LauncherTask.of(variables)
        .map(task -> task.count() == 0 ? 1 : task.index() == 0 ? task.count() : 0)
        .orElse(1);
  }

  /** Tells whether another launcher, such as {@code srun}, started the process. */
  public static boolean isTask(Map<String, String> variables) throws ConfigException {
    return LauncherTask.of(variables).isPresent();
  }

  /**
   * Returns empty values for the variables that a process has inherited from a rank of {@code weft
   * mpirun}, so that what a rank starts is a job of its own.
   */
  public static Map<String, String> withoutOuterJob(Map<String, String> variables) {
    return variables.getOrDefault(LAUNCHER, "").isEmpty()
        ? Map.of()
        : Map.of(JOB, "", SIZE, "", FIRST_RANK, "", RANK, "", LAUNCHER, "");
  }

  static int number(Map<String, String> variables, String name, int otherwise)
      throws ConfigException {
    String text = variables.getOrDefault(name, "").strip();
    try {
      return text.isEmpty() ? otherwise : Integer.parseInt(text);
    } catch (NumberFormatException e) {
      throw new ConfigException(
          "%s is \"%s\": expected a whole number".formatted(name, Text.printable(text)), e);
    }
  }

  /** Returns these ranks in the job that they form when they start MPI again. */
  RankRange inRound(int round) {
    return new RankRange("again-" + JobAccess.hash(job + " " + round, 6), size, first, count);
  }

  /** Returns whether {@code rank} is one of these. */
  public boolean has(int rank) {
    return rank >= first && rank - first < count;
  }

  BitSet ranks() {
    BitSet ranks = new BitSet();
    ranks.set(first, first + count);
    return ranks;
  }

  /** Returns the service on which the job's coordinators connect. */
  String service() {
    return "mpi-job-" + job;
  }

  /** Returns "rank 3" or "ranks 0-2, 5". */
  static String describe(BitSet ranks) {
    StringJoiner text = new StringJoiner(", ", ranks.cardinality() == 1 ? "rank " : "ranks ", "");
    for (int from = ranks.nextSetBit(0); from >= 0; ) {
      int end = ranks.nextClearBit(from);
      if (end - from > 8) {
        text.add(from + "-" + (end - 1));
      } else {
        IntStream.range(from, end).forEach(rank -> text.add(Integer.toString(rank)));
      }
      from = ranks.nextSetBit(end);
    }
    return text.toString();
  }

  @Override
  public String toString() {
    return describe(ranks());
  }
}
