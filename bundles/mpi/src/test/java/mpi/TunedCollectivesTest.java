package mpi;

import io.weft.mpi.Ranks;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every call with each algorithm forced, at 1, 2, 3, 5 and 8 ranks on four hosts in two sites. */
@Tag("system")
class TunedCollectivesTest {
  @ParameterizedTest
  @ValueSource(strings = {"direct", "tree", "recursive-doubling", "bruck", "ring", "hierarchical"})
  void everyCallIsRight(String algorithm) throws Exception {
    Ranks.Setup setup = Ranks.Setup.at("a/x", "a/x", "b/x", "a/y", "b/x", "b/y", "b/y", "a/x");
    try (Ranks ranks = new Ranks(setup.with("WEFT_COLL_TUNE", "@" + algorithm))) {
      ranks.run(_ -> CollectiveChecks.all(MPI.COMM_WORLD));
    }
  }

  @Test
  void theTuningReachesTheCalls() throws Exception {
    try (Ranks ranks = new Ranks(Ranks.Setup.of(1).with("WEFT_COLL_TUNE", "gatherv:0:@direct"))) {
      ranks.run(
          _ ->
              CollectiveCallsTest.assertFault(
                  MPI.ERR_ARG,
                  "turned off",
                  () -> MPI.COMM_WORLD.gatherv(new int[1], new int[1], new int[1], MPI.INT, 0)));
    }
  }
}
