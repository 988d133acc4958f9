package io.weft.mpi.job;

import io.weft.ConfigException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What another launcher's variables say of this process.
 *
 * @param launcher the launcher's name, for messages
 * @param count how many tasks it started, or 0 if it does not say
 * @param job a name that only these tasks share, or "" if it gives none
 */
public record LauncherTask(String launcher, int index, int count, String job) {
  /** Higher steps, which newer versions print as negative, are batch scripts and shells. */
  private static final long MAX_SLURM_STEP = 0xffff_fff0L;

  private static final int JOB_HASH_BYTES = 6;

  /** A shell's command line that has only options, and no {@code -c} among them. */
  private static final Pattern SHELL_WITHOUT_SCRIPT =
      Pattern.compile(
          "(?:\\S*/)?(?:ba|da|z|m?k|t?c|fi)?sh[-.\\d]*"
              + "(?: (?:--rcfile|--init-file|[-+][oO]) \\S+| --[\\w-]+| -[\\w&&[^c]]+)*+");

  /**
   * Returns the task of the innermost launcher. A launcher passes on the variables of the one that
   * it runs under, so MPI's launchers count before the resource managers.
   */
  public static Optional<LauncherTask> of(Map<String, String> variables) throws ConfigException {
    Optional<LauncherTask> slurm = slurm(variables);
    String pid = Long.toString(ProcessHandle.current().pid());
    if (slurm.isPresent() && pid.equals(variables.get("SLURM_TASK_PID"))) {
      return slurm;
    }
    List<LauncherTask> tasks = new ArrayList<>();
    read(variables, "Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")
        .map(
            task ->
                task.named(
                    "ompi", variables, "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"))
        .ifPresent(tasks::add);
    read(variables, "a PMI launcher", "PMI_RANK", "PMI_SIZE")
        .filter(_ -> slurm.isPresent() || !hasSlurmsPmi(variables))
        .ifPresent(tasks::add);
    read(variables, "a PMI launcher", "PMI_ID", "PMI_SIZE")
        .filter(_ -> variables.containsKey("PMI_PORT"))
        .ifPresent(tasks::add);
    read(variables, "Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE")
        .map(task -> task.named("flux", variables, "FLUX_JOB_ID", "FLUX_JOB_ID_PATH"))
        .ifPresent(tasks::add);
    if (!variables.containsKey("SLURM_PROCID")
        || !variables.getOrDefault("PMIX_NAMESPACE", "").startsWith("slurm.")) {
      read(variables, "a PMIx launcher", "PMIX_RANK", "PMI_SIZE")
          .map(task -> task.named("pmix", variables, "PMIX_NAMESPACE"))
          .ifPresent(tasks::add);
    }
    slurm.ifPresent(tasks::add);
    // Flux and Slurm set PMI's variables beside their own, which also name the job.
    return tasks.stream()
        .reduce(
            (inner, outer) ->
                inner.job.isEmpty() && inner.index == outer.index && inner.count == outer.count
                    ? outer
                    : inner);
  }

  private static Optional<LauncherTask> read(
      Map<String, String> variables, String launcher, String index, String count)
      throws ConfigException {
    if (variables.getOrDefault(index, "").isBlank()) {
      return Optional.empty();
    }
    return Optional.of(
        new LauncherTask(
            launcher,
            RankRange.number(variables, index, 0),
            RankRange.number(variables, count, 0),
            ""));
  }

  private LauncherTask named(String prefix, Map<String, String> variables, String... identifiers) {
    List<String> values = Stream.of(identifiers).map(id -> variables.getOrDefault(id, "")).toList();
    return values.stream().allMatch(String::isEmpty)
        ? this
        : new LauncherTask(
            launcher,
            index,
            count,
            prefix + "-" + JobAccess.hash(String.join(" ", values), JOB_HASH_BYTES));
  }

  /** Tells whether PMI's variables are those of Slurm's plug-in, and not of an mpiexec below it. */
  private static boolean hasSlurmsPmi(Map<String, String> variables) {
    return variables.getOrDefault("PMI_JOBID", "").startsWith(variables.get("SLURM_JOB_ID") + ".")
        && variables.getOrDefault("PMI_RANK", "").equals(variables.get("SLURM_PROCID"))
        && !variables.containsKey("MPI_LOCALRANKID");
  }

  /**
   * Tells whether the task is the shell of {@code srun --pty}. The variable alone does not, since a
   * program can be started in that way too, and the steps that such a shell starts inherit it.
   */
  private static boolean isTerminalShell(Map<String, String> variables) throws ConfigException {
    if (!variables.containsKey("SLURM_PTY_PORT") || !"0".equals(variables.get("SLURM_PROCID"))) {
      return false;
    }
    int pid = RankRange.number(variables, "SLURM_TASK_PID", 0);
    return Optional.of(pid)
        .filter(known -> known > 0)
        .flatMap(ProcessHandle::of)
        .flatMap(task -> task.info().commandLine())
        .map(line -> SHELL_WITHOUT_SCRIPT.matcher(line.strip()).matches())
        .orElse(true);
  }

  /** A batch script and an interactive shell have a task number too. */
  private static Optional<LauncherTask> slurm(Map<String, String> variables)
      throws ConfigException {
    String step = variables.get("SLURM_STEP_ID");
    boolean task =
        step == null
            ? !"BATCH".equals(variables.get("ENVIRONMENT"))
            : step.matches("\\d{1,10}") && Long.parseLong(step) <= MAX_SLURM_STEP;
    if (!task || !variables.containsKey("SLURM_PROCID") || isTerminalShell(variables)) {
      return Optional.empty();
    }
    // Two clusters of one grid can give out the same job number.
    String job =
        "slurm-%s-%s-%04x"
            .formatted(
                variables.getOrDefault("SLURM_JOB_ID", "0"),
                step == null ? "0" : step,
                variables.getOrDefault("SLURM_CLUSTER_NAME", "").hashCode() & 0xffff);
    int count =
        RankRange.number(
            variables, "SLURM_STEP_NUM_TASKS", RankRange.number(variables, "SLURM_NTASKS", 1));
    return Optional.of(
        new LauncherTask("Slurm", RankRange.number(variables, "SLURM_PROCID", 0), count, job));
  }
}
