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

class ShareTest {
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
        "SLURM_PROCID=1 SLURM_NTASKS=2 WEFT_JOB=cg WEFT_JOB_SIZE=6 WEFT_FIRST_RANK=4 | 5 | 6",
        "SLURM_PROCID=0 SLURM_NTASKS=1 WEFT_JOB=cg WEFT_JOB_SIZE=6 WEFT_RANK=3 | 3 | 6"
      })
  void rankAndSizeComeFromTheLauncherOrSlurm(String text, int rank, int size) throws Exception {
    Share share = Share.of(variables(text));

    assertEquals(List.of(rank, size), List.of(share.first(), share.size()));
  }

  @Test
  void tasksOfOneStepShareAJobAndNoOthersDo() throws Exception {
    String step = "SLURM_NTASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0";
    String job = Share.of(variables(step)).job();

    assertEquals(job, Share.of(variables(step + " SLURM_PROCID=1")).job());
    for (String other : List.of(" SLURM_JOB_ID=8", " SLURM_STEP_ID=1", " SLURM_CLUSTER_NAME=b")) {
      assertNotEquals(job, Share.of(variables(step + other)).job());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "WEFT_RANK=1 | WEFT_JOB must name the job",
        "WEFT_JOB_SIZE=2 | needs a name",
        "WEFT_JOB=cg WEFT_JOB_SIZE=2 WEFT_RANK=2 | has ranks 0 to 1",
        "SLURM_PROCID=x | SLURM_PROCID is \"x\": expected a whole number"
      })
  void aBadVariableIsNamed(String text, String advice) {
    String message =
        assertThrows(ConfigException.class, () -> Share.of(variables(text))).getMessage();

    assertTrue(message.contains(advice), message);
  }
}
