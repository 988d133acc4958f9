package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankRangeTest {
  private static Map<String, String> variables(String text) {
    Map<String, String> variables = new HashMap<>();
    for (String pair : text.split(" ", -1)) {
      variables.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
    }
    return variables;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "HOME=/ | 0 | 1",
        "SLURM_PROCID=2 SLURM_NTASKS=4 | 2 | 4",
        "SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_ID=3 SLURM_STEP_NUM_TASKS=2 | 1 | 2",
        "SLURM_PROCID=0 SLURM_NTASKS=8 ENVIRONMENT=BATCH | 0 | 1",
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=4294967290 | 0 | 1",
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=-5 | 0 | 1",
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=-6 | 0 | 1",
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=0 SLURM_PTY_PORT=9 | 0 | 1",
        "SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_ID=1 SLURM_PTY_PORT=9 | 1 | 8",
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_PTY_PORT=9 PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 | 0 | 1",
        "SLURM_PROCID=0 SLURM_JOB_ID=7 SLURM_PTY_PORT=9 PMI_RANK=0 PMI_SIZE=8 PMI_JOBID=7.0 | 0 | 1",
        "SLURM_PROCID=0 SLURM_JOB_ID=7 SLURM_PTY_PORT=9 PMI_RANK=0 PMI_SIZE=8 PMI_JOBID=7.0 MPI_LOCALRANKID=0 WEFT_JOB=cg | 0 | 8",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 PMIX_RANK=2 PMIX_NAMESPACE=7 | 2 | 3",
        "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=7 SLURM_PROCID=1 SLURM_NTASKS=2 | 5 | 8",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 WEFT_JOB=cg WEFT_JOB_SIZE=2 WEFT_RANK=1 | 1 | 2",
        "PMI_RANK=0 PMI_SIZE=1 | 0 | 1",
        "PMI_RANK=1 PMI_SIZE=3 WEFT_JOB=cg | 1 | 3",
        "PMI_RANK=1 PMI_SIZE=3 SLURM_PROCID=1 SLURM_NTASKS=3 | 1 | 3",
        "PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_PROCID=1 SLURM_NTASKS=3 | 1 | 3",
        "PMIX_RANK=2 PMIX_NAMESPACE=prte WEFT_JOB=cg WEFT_JOB_SIZE=3 | 2 | 3",
        "FLUX_TASK_RANK=2 FLUX_JOB_SIZE=3 FLUX_JOB_ID=f2 PMI_RANK=2 PMI_SIZE=3 | 2 | 3",
        "SLURM_PROCID=1 SLURM_NTASKS=2 WEFT_JOB=cg WEFT_JOB_SIZE=6 WEFT_FIRST_RANK=4 | 5 | 6",
        "SLURM_PROCID=0 SLURM_NTASKS=1 WEFT_JOB=cg WEFT_JOB_SIZE=6 WEFT_RANK=3 | 3 | 6"
      })
  void rankAndSizeComeFromTheLauncherOrSlurm(String text, int rank, int size) throws Exception {
    RankRange share = RankRange.of(variables(text));

    assertEquals(List.of(rank, size), List.of(share.first(), share.size()));
  }

  @ParameterizedTest
  @CsvSource({
    "OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=7 OMPI_COMM_WORLD_RANK=, PMIX_NAMESPACE=8",
    "FLUX_JOB_SIZE=2 FLUX_JOB_ID=fAb FLUX_TASK_RANK=, FLUX_JOB_ID=faB"
  })
  void aLaunchersIdentityNamesTheJob(String task, String other) throws Exception {
    String job = RankRange.of(variables(task + "0")).job();

    assertEquals(job, RankRange.of(variables(task + "1")).job());
    assertNotEquals(job, RankRange.of(variables(task + "0 " + other)).job());
  }

  @Test
  void slurmCountsFirstForTheProcessThatItStartedItself() throws Exception {
    String both = "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 SLURM_PROCID=2 SLURM_NTASKS=3";
    String own = " SLURM_TASK_PID=" + ProcessHandle.current().pid();

    assertEquals(3, RankRange.of(variables(both + own)).size());
    assertEquals(1, RankRange.of(variables(both + own + "0")).size());
  }

  @ParameterizedTest
  @CsvSource({"bash, 1", "sh -e, 1", "bash --norc -o vi, 1", "bash -ec cat;:, 4", "cat, 4"})
  void underATerminalOnlyAShellWithoutAScriptIsNoTask(String command, int size) throws Exception {
    Process task = new ProcessBuilder(command.split(" ", -1)).start();
    try {
      String step = "SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_PTY_PORT=9";
      // Its answer shows that the process has replaced the JDK's helper, and has its arguments.
      task.outputWriter().append("echo\n").flush();
      assertNotEquals(-1, task.getInputStream().read());

      assertEquals(size, RankRange.of(variables(step + " SLURM_TASK_PID=" + task.pid())).size());
    } finally {
      task.destroyForcibly().waitFor();
    }
  }

  @Test
  void whatARankStartsIsAJobOfItsOwn() throws Exception {
    var inherited = variables("WEFT_MPIRUN=a.b WEFT_JOB=cg WEFT_JOB_SIZE=6 WEFT_RANK=3");
    inherited.putAll(RankRange.withoutOuterJob(inherited));

    assertEquals(1, RankRange.of(inherited).size());
    assertNotEquals("cg", RankRange.ofPart(inherited, 2).job());
  }

  @Test
  void tasksOfOneStepShareAJobAndNoOthersDo() throws Exception {
    String step = "SLURM_NTASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0";
    String job = RankRange.of(variables(step)).job();

    assertEquals(job, RankRange.of(variables(step + " SLURM_PROCID=1")).job());
    for (String other : List.of(" SLURM_JOB_ID=8", " SLURM_STEP_ID=1", " SLURM_CLUSTER_NAME=b")) {
      assertNotEquals(job, RankRange.of(variables(step + other)).job());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "WEFT_RANK=1 | WEFT_JOB must name the job",
        "WEFT_JOB_SIZE=2 | needs a name",
        "WEFT_JOB=cg WEFT_JOB_SIZE=2 WEFT_RANK=2 | has ranks 0 to 1",
        "PMI_RANK=0 PMI_SIZE=3 | give --job",
        "PMI_RANK=0 PMI_SIZE=4 SLURM_PROCID=0 SLURM_NTASKS=2 | give --job",
        "PMI_ID=0 PMI_PORT=host:1 | give --job and --size",
        "PMIX_RANK=0 PMIX_NAMESPACE=prte SLURM_PROCID=0 | give --job and --size",
        "SLURM_PROCID=x | SLURM_PROCID is \"x\": expected a whole number"
      })
  void aBadVariableIsNamed(String text, String advice) {
    String message =
        assertThrows(ConfigException.class, () -> RankRange.of(variables(text))).getMessage();

    assertTrue(message.contains(advice), message);
  }
}
