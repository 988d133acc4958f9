package io.weft.it.fabrics;

import io.weft.mpi.Ranks;
import java.nio.file.Files;
import java.nio.file.Path;
import mpi.Workout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

public class MpiOverFabricsTest {
  /** Runs the workout on a job, and checks which stacks have carried it. */
  public static void workOut(Ranks.Setup setup, String within, String beyond) throws Exception {
    try (Ranks ranks = new Ranks(setup)) {
      Workout.pointToPoint(ranks);
      Workout.collectives(ranks);
      Workout.window(ranks);
      Workout.assertStacks(ranks, within, beyond);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ucx:via=shm", "ucx:via=tcp", "ofi:via=tcp"})
  void messagesCollectivesAndWindowsPass(String fabric) throws Exception {
    workOut(Ranks.Setup.of(3).over(fabric), fabric, fabric);
  }

  @Test
  void oneCommunicatorMixesAFabricWithTls(@TempDir Path folder) throws Exception {
    Path site =
        Files.writeString(
            folder.resolve("site.xml"),
            "<site><rule peer='?*' use='ucx:via=shm'/><rule use='tls/tcp'/></site>");
    workOut(
        Ranks.Setup.at("a/x", "b/x", "a/y", "b/y").with("WEFT_SITE_FILE", site.toString()),
        "ucx:via=shm",
        "tls/tcp");
  }
}
