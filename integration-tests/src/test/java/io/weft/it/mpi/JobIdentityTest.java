package io.weft.it.mpi;

import static io.weft.it.mpi.Example.mpirun;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.WeftProcess;
import io.weft.testkit.OwnersGrid;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Which processes make up one job: those of one owner, and those of one launcher. */
@Timeout(240)
class JobIdentityTest {
  private static final String OPEN_MPI =
      "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
          + " --mca oob_tcp_if_include lo -n 3";
  private static final String HYDRA =
      "mpiexec.hydra -iface lo -hosts 127.0.0.1 -launcher fork -n 2";

  private final List<WeftProcess> processes = new ArrayList<>();
  private OwnersGrid grid;

  @BeforeEach
  void startTheGrid() throws IOException {
    grid = new OwnersGrid();
  }

  @AfterEach
  void close() {
    processes.forEach(WeftProcess::close);
    grid.close();
  }

  private WeftProcess start(ProcessBuilder builder) throws IOException {
    processes.add(new WeftProcess(builder));
    return processes.getLast();
  }

  private WeftProcess part(String owner, String options, String steps, int term)
      throws IOException {
    String[] args = mpirun("-n 1 --job cg --size 2 " + options, steps, "-Dterm=" + term);
    return start(WeftProcess.command(grid.variables(owner, "lyon"), args));
  }

  private WeftProcess launch(String launcher, Map<String, String> variables) throws IOException {
    String args = "java -XX:TieredStopAtLevel=1 " + Steps.class.getName() + " init sum finalize";
    ProcessBuilder builder = WeftProcess.command(variables, args.split(" "));
    builder.command().addAll(0, List.of(launcher.split(" ")));
    return start(builder).endInput();
  }

  @Test
  void twoTeamsOfOneSiteUseOneJobNameAtOnce() throws Exception {
    // Rank 0 waits for its input after Init, so both jobs run together.
    String steps = "init pid input sum finalize";
    WeftProcess alice = part("alice", "--first-rank 0", steps, 1);
    WeftProcess bobsSecond = part("bob", "--first-rank 1", steps, 200);
    alice.awaitErr("refused a connection: .* --with 'bob'");
    WeftProcess bob = part("bob", "--first-rank 0", steps, 100);
    WeftProcess alicesSecond = part("alice", "--first-rank 1", steps, 2);
    alice.awaitOut("pid 0");
    bob.awaitOut("pid 0");
    alice.endInput();
    bob.endInput();

    alice.assertExit(0).awaitOut("rank 0 has 3\n");
    alicesSecond.assertExit(0).awaitOut("rank 1 has 3\n");
    bob.assertExit(0).awaitOut("rank 0 has 300\n");
    bobsSecond.assertExit(0).awaitOut("rank 1 has 300\n");
    alice.awaitErr("weft: rank 1 joined job cg from cg-part1-\\w+.lyon, of owner alice\n");
    bobsSecond.awaitErr("weft: joining job cg at cg-part0-\\w+.lyon, of owner bob\n");
  }

  @Test
  void ownersWhoNameEachOtherShareAJobAndItsLateFailure() throws Exception {
    String steps = "init sum finalize 1:exit";
    WeftProcess alice = part("alice", "--with bob", steps, 1).endInput();
    WeftProcess bob = part("bob", "--with alice --first-rank 1", steps, 10);

    for (WeftProcess part : List.of(alice, bob)) {
      part.assertExit(3).awaitOut("has 11\n");
      part.awaitErr("weft: rank 1 exited with status 3\n");
    }
  }

  @Test
  void theTasksOfOpenMpiAreOneJob() throws Exception {
    WeftProcess job = launch(OPEN_MPI, grid.variables("alice", "lyon")).assertExit(0);

    assertEquals(
        List.of("rank 0 has 3", "rank 1 has 3", "rank 2 has 3"),
        job.out().lines().sorted().toList());
    assertEquals("", job.err());
  }

  @Test
  void theTasksOfHydraAreRefusedUntilTheJobHasAName() throws Exception {
    Map<String, String> variables = grid.variables("alice", "lyon");
    WeftProcess unnamed = launch(HYDRA, variables);
    assertNotEquals(0, unnamed.awaitExit());
    assertTrue(unnamed.err().contains("give --job"), unnamed::toString);

    variables.put("WEFT_JOB", "cg");
    assertEquals(
        List.of("rank 0 has 2", "rank 1 has 2"),
        launch(HYDRA, variables).assertExit(0).out().lines().sorted().toList());
  }
}
