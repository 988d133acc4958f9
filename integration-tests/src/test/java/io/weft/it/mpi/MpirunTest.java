package io.weft.it.mpi;

import static io.weft.it.mpi.Example.awaitGone;
import static io.weft.it.mpi.Example.mpirun;
import static io.weft.it.mpi.Example.process;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;

import io.weft.it.WeftProcess;
import io.weft.sites.SmallJvm;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft mpirun} on one machine, with no ticket. */
class MpirunTest {
  @Test
  void outputComesInWholeLinesAndOnlyRankZeroHasTheInput() throws Exception {
    try (WeftProcess job = WeftProcess.start(Map.of(), mpirun("-n 3", "input lines"))) {
      job.type("hello\n").endInput().assertExit(0);

      List<String> lines = job.out().lines().toList();
      for (String rank : List.of("0", "1", "2")) {
        List<String> expected =
            new ArrayList<>(List.of(rank + " read " + (rank.equals("0") ? "hello" : null)));
        for (int line = 0; line < Steps.LINES; line++) {
          expected.add(rank.repeat(20 * (line * 5 + 1)));
        }
        assertEquals(expected, lines.stream().filter(line -> line.startsWith(rank)).toList());
      }
      assertEquals(3 * (Steps.LINES + 1), lines.size());
      assertEquals(
          List.of("errors of 0", "errors of 1", "errors of 2"),
          job.err().lines().sorted().toList());
    }
  }

  @Test
  void ranksStartFromTheAotCacheAheadOfTheProgramsClassPath(@TempDir Path folder) throws Exception {
    Path cache = SmallJvm.cache().orElseGet(() -> abort("there are no jars to make a cache of"));
    Path log = folder.resolve("loaded");
    String logging = "-Xlog:class+load:file=" + log;

    WeftProcess.run(
        0, Map.of(), mpirun("-n 1", "init finalize", logging, "-cp", folder.toString()));

    String loaded = Files.readString(log);
    for (String type : List.of("mpi.MPI", "io.weft.runtime.GridNode")) {
      assertTrue(loaded.contains(" " + type + " source: shared objects file"), type);
    }
    String training = Files.readString(Path.of(cache + ".log"));
    assertFalse(training.contains("not trained"), training);
  }

  @Test
  void anAbortEndsEveryProcessWithItsCodeAndOneMessage() throws Exception {
    String steps = "pid 0:child init barrier 0:input barrier 1:abort barrier";
    try (WeftProcess job = WeftProcess.start(Map.of(), mpirun("-n 2", steps))) {
      List<ProcessHandle> all =
          List.of(process(job, "0"), process(job, "1"), process(job, "child"));

      assertEquals("weft: rank 1 aborted with code 7\n", job.endInput().assertExit(7).err());
      for (ProcessHandle process : all) {
        awaitGone(process);
      }
    }
  }

  @Test
  void aProgramForMpjExpressCompilesAndStartsMpiAgain(@TempDir Path folder) throws Exception {
    String source =
        """
        import mpi.*;
        import mpjdev.*;
        import xdev.*;

        public class Rounds {
          public static void main(String[] args) {
            for (int round = 1; round <= 3; round++) {
              MPI.Init(args);
              int[] sum = {Win.WIN_NULL * MPI.NUM_OF_PROCESSORS * Group.EMPTY};
              MPI.COMM_WORLD.Allreduce(new int[] {round}, 0, sum, 0, 1, MPI.INT, MPI.SUM);
              try {
                MPI.Init(args);
              } catch (MPJDevException running) {
                System.out.println(MPI.COMM_WORLD.Rank() + " has " + sum[0]);
              }
              MPI.Finalize();
            }
          }
        }
        """;
    Path file = Files.writeString(folder.resolve("Rounds.java"), source);

    WeftProcess job = WeftProcess.run(0, Map.of(), "mpirun", "-n", "2", file.toString());

    assertEquals(
        List.of("0 has 2", "0 has 4", "0 has 6", "1 has 2", "1 has 4", "1 has 6"),
        job.out().lines().sorted().toList());
    assertEquals("", job.err());
  }

  @Test
  void anAbortAfterASecondInitEndsTheJob() throws Exception {
    String steps = "init finalize init barrier 1:abort barrier";

    WeftProcess job = WeftProcess.run(7, Map.of(), mpirun("-n 2", steps));

    assertTrue(job.err().contains("rank 1 aborted with code 7"), job::err);
  }

  @Test
  void aRankThatFailsBeforeInitTakesTheOthersWithIt() throws Exception {
    WeftProcess job = WeftProcess.run(3, Map.of(), mpirun("-n 2", "1:exit sleep"));

    assertEquals("weft: rank 1 exited with status 3\n", job.err());
  }

  @Test
  void ranksDoNotOutliveALauncherThatIsKilled() throws Exception {
    try (WeftProcess job = WeftProcess.start(Map.of(), mpirun("-n 2", "pid sleep"))) {
      List<ProcessHandle> ranks = List.of(process(job, "0"), process(job, "1"));
      job.signal("KILL");

      for (ProcessHandle rank : ranks) {
        awaitGone(rank);
      }
    }
  }

  @Test
  void anotherAdapterSharesTheRanksNodeBeforeInitAndAfterFinalize() throws Exception {
    String steps = "0:adapter init adapter finalize adapter";
    WeftProcess job = WeftProcess.run(0, Map.of(), mpirun("-n 2 --job left", steps));

    List<String> expected = new ArrayList<>(Collections.nCopies(3, "left-0.local is one of 1"));
    expected.addAll(Collections.nCopies(2, "left-1.local is one of 1"));
    assertEquals(expected, job.out().lines().sorted().toList());
    assertEquals("", job.err());
  }

  @Test
  void outputThatCannotBeWrittenFailsTheJobAndSaysSo() throws Exception {
    ProcessBuilder builder = WeftProcess.command(Map.of(), mpirun("-n 1", "unended"));
    try (WeftProcess job = new WeftProcess(builder.redirectOutput(new File("/dev/full")))) {
      String errors = job.endInput().assertExit(1).err();
      assertTrue(errors.startsWith("weft: cannot write the output of rank 0: "), errors);
    }
  }

  @Test
  void aPrivateJobIgnoresTheGatewaysOfTheDefaultSiteFile(@TempDir Path folder) throws Exception {
    Files.writeString(
        Files.createDirectory(folder.resolve("weft")).resolve("site.xml"),
        "<site><settings><http-proxy proxy='127.0.0.1:1'/></settings>"
            + "<bootstrap><tls/><http-proxy/></bootstrap></site>");
    Map<String, String> variables = Map.of("XDG_CONFIG_HOME", folder.toString());

    WeftProcess job = WeftProcess.run(0, variables, mpirun("-n 1", "init sum finalize"));

    assertEquals("rank 0 has 1\n", job.out());
  }

  @Test
  void aProgramThatSkipsMpjExpressArgumentsNeverGetsAWrongOne(@TempDir Path folder)
      throws Exception {
    String program =
        """
        void main(String[] args) {
          String[] own = mpi.MPI.Init(args);
          IO.println(args[0] + " " + args[3] + " " + own[0]);
          mpi.MPI.Finalize();
        }
        """;
    String command =
        "mpirun -n 1 -XX:TieredStopAtLevel=1 "
            + Files.writeString(folder.resolve("Old.java"), program);

    String errors = WeftProcess.run(1, Map.of(), (command + " a b c d").split(" ")).err();
    assertTrue(errors.contains("\"0 weft niodev\""), errors);
    assertEquals(
        "0 a a\n", WeftProcess.run(0, Map.of(), (command + " 9 weft niodev a").split(" ")).out());
  }

  @Test
  void partsWithoutATicketAreToldSo() throws Exception {
    assertEquals(
        "weft: the 4 ranks of job cg need a ticket to find each other: give --ticket or WEFT_TICKET\n",
        WeftProcess.run(2, Map.of(), mpirun("-n 2 --job cg --size 4", "init")).err());
  }

  @Test
  void aProgramForMpjExpressRunsFromSourceWithAnotherMpiOnItsClassPath(@TempDir Path folder)
      throws Exception {
    String program =
        """
        import mpi.MPI;

        record Point(int x) implements Serializable {}

        void main(String[] args) {
          MPI.Init(args);
          Object[] points = {new Point(7)};
          MPI.COMM_WORLD.Sendrecv_replace(points, 0, 1, MPI.OBJECT, 0, 0, 0, 0);
          MPI.Finalize();
          IO.println(MPI.COMM_WORLD.Rank() + " of " + MPI.COMM_WORLD.Size() + ": " + points[0]);
        }
        """;
    Path source = Files.writeString(folder.resolve("Old.java"), program);
    Path other = Files.createDirectories(folder.resolve("other/mpi"));
    Files.writeString(other.resolve("MPI.class"), "another library's");

    WeftProcess job =
        WeftProcess.run(
            0,
            Map.of(),
            "mpirun",
            "-np",
            "1",
            "java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            other.getParent().toString(),
            source.toString());

    assertEquals("0 of 1: Point[x=7]\n", job.out());
  }
}
