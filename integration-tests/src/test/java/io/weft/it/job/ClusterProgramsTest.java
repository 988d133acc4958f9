package io.weft.it.job;

import static io.weft.it.AuditedConnection.assertEncrypted;
import static io.weft.it.AuditedConnection.stacks;
import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.CondaEnvironment;
import io.weft.it.ReleaseCheck;
import io.weft.it.WeftProcess;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other MPIs, real applications and a larger job under {@code weft run}, across the two NATs. */
@ReleaseCheck
class ClusterProgramsTest extends OnTwoSites {
  private static final long MIB = 1 << 20;
  private static final Path SOURCES = Path.of("src/test/resources/native-mpi").toAbsolutePath();

  /** A host such as {@code n1.lyon}, whose node has the same name. */
  private record Part(String host, int slots) {}

  /** Two ranks share a LAN, and two share a host. */
  private static final List<Part> FOUR_RANKS =
      List.of(new Part("n1.lyon", 1), new Part("n2.lyon", 1), new Part("n1.oslo", 2));

  private int jobs;

  @BeforeAll
  void installWrapper() throws IOException {
    Path wrapper =
        Files.writeString(
            sites.bin().resolve("placed"),
            """
            #!/bin/sh
            echo "rank ${OMPI_COMM_WORLD_RANK-$PMI_RANK} on $(hostname)"
            exec "$@"
            """);
    assertTrue(wrapper.toFile().setExecutable(true, false));
  }

  /** Compiles the checked all-to-all with the MPI that {@code setup} selects. */
  private void compile(String setup, String program, String options) throws IOException {
    sites
        .lab()
        .hub()
        .shell(
            setup
                + """
                libraries=$(dirname "$(command -v mpicc)")/../lib
                OMPI_CC=gcc MPICH_CC=gcc mpicc -O1 $3 -o "$1" "$2" -Wl,-rpath,"$libraries"
                chmod a+rx "$1"
                """,
            sites.bin().resolve(program).toString(),
            SOURCES.resolve("exchange.c").toString(),
            options);
  }

  private Path audit(String host) throws IOException {
    return alice(host).home().resolve("audit-" + jobs);
  }

  /**
   * Runs a job whose ranks start through {@code placed}, and checks where they ran.
   *
   * @param setup what each host's shell runs first, as it would load a module
   * @param crossing the least number of bytes that must go straight from NAT to NAT
   */
  private void runJob(List<Part> parts, String setup, String command, long crossing)
      throws Exception {
    jobs++;
    List<String> scripts = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (Part part : parts) {
      scripts.add(
          setup
              + "exec weft run --job job%s --name %s --slots %s --audit audit-%1$s "
                  .formatted(jobs, part.host.split("\\.", -1)[0], part.slots));
      for (int slot = 0; slot < part.slots; slot++) {
        expected.add("rank " + expected.size() + " on " + part.host.replace('.', '-'));
      }
      alice(part.host);
    }
    List<WeftProcess> serving = new ArrayList<>();
    for (int i = 1; i < parts.size(); i++) {
      serving.add(start(alice(parts.get(i).host), "bash", "-ec", scripts.get(i) + "--serve"));
    }
    try (PacketCounter counter = sites.countBetweenSites()) {
      String output =
          sites.shell(
              alice(parts.getFirst().host),
              scripts.getFirst() + "--hosts " + parts.size() + " -- " + command);

      for (WeftProcess part : serving) {
        part.assertExit(0);
      }
      assertEquals(
          expected.stream().sorted().toList(),
          output.lines().filter(line -> line.startsWith("rank ")).sorted().toList());
      assertTrue(counter.bytes() > crossing, "only " + counter.bytes() + " bytes crossed");
    }
  }

  private void runFourRanks(String setup, String command, long crossing) throws Exception {
    runJob(FOUR_RANKS, setup, command, crossing);
    assertEquals(List.of("direct"), between("n1.lyon", "n2.lyon").stream().distinct().toList());
    assertEncrypted(between("n1.lyon", "n1.oslo"));
  }

  /** Returns the stacks of the last job's TCP connections between two hosts, opened by either. */
  private List<String> between(String one, String other) throws IOException {
    List<String> both = new ArrayList<>(stacks(audit(one), one, other));
    both.addAll(stacks(audit(one), other, one));
    return both;
  }

  @Test
  void openMpi5SpansTheSites() throws Exception {
    String setup = CondaEnvironment.activate("openmpi");
    assertHas(sites.shell(alice("n1.lyon"), setup + "mpirun --version"), "(Open MPI) 5.");
    compile(setup, "exchange-5", "");

    runFourRanks(setup, "mpirun placed exchange-5", 8 * MIB);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ofi", "ucx"})
  void mpichSpansTheSites(String network) throws Exception {
    String setup =
        CondaEnvironment.activate("mpich") + "export MPIR_CVAR_CH4_NETMOD=" + network + "\n";
    assertHas(sites.shell(alice("n1.lyon"), setup + "mpirun --version"), "HYDRA");
    compile(setup, "exchange-mpich", "");

    runFourRanks(setup, "mpirun -wdir / placed exchange-mpich", 8 * MIB);
  }

  @Test
  void lammpsGivesTheResultOfALocalRun() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("melt.lmp", Files.readString(SOURCES.resolve("melt.lmp")));
    String lammps = "lmp -in melt.lmp -log none -screen none";
    String local = sites.shell(user, lammps + "; cat melt.txt; rm melt.txt");
    assertTrue(local.startsWith("40 2048 1."), local);

    runFourRanks("", "mpirun.openmpi placed " + lammps, MIB);

    assertEquals(local, Files.readString(user.home().resolve("melt.txt")));
  }

  @Test
  void hpccPassesItsOwnChecks() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("hpccinf.txt", Files.readString(SOURCES.resolve("hpccinf.txt")));

    // Its bandwidth test moves 3 GB whatever the input, for which TLS needs the C2 compiler.
    String setup = "export WEFT_JAVA_OPTS=-XX:TieredStopAtLevel=4\n";
    runFourRanks(setup, "mpirun.openmpi placed hpcc", 100 * MIB);

    String report = Files.readString(user.home().resolve("hpccoutf.txt"));
    assertHas(report, "\nSuccess=1\n", "\nCommWorldProcs=4\n", "PASSED", "End of HPC Challenge");
    assertHas(report, "\nMPIRandomAccess_Errors=0\n", "\nPTRANS_residual=0\n");
    assertFalse(report.contains("FAILED"), report);
  }

  @Test
  void thirtyTwoRanksOnEightHostsDoAllToAll() throws Exception {
    List<Part> parts = new ArrayList<>();
    for (String site : List.of("lyon", "oslo")) {
      IntStream.rangeClosed(1, 4).forEach(n -> parts.add(new Part("n" + n + "." + site, 4)));
    }
    int pairBytes = 16 * 1024;
    compile("", "exchange-small", "-DCOUNT=" + pairBytes / Integer.BYTES);

    // With the linear algorithm, every rank sends to every other.
    runJob(
        parts,
        "",
        "mpirun.openmpi --mca coll_tuned_use_dynamic_rules 1"
            + " --mca coll_tuned_alltoall_algorithm 1 placed exchange-small",
        2L * 16 * 16 * pairBytes);

    for (int i = 0; i < parts.size(); i++) {
      for (int j = 0; j < i; j++) {
        List<String> stacks = between(parts.get(i).host, parts.get(j).host);
        assertTrue(stacks.size() >= 4 * 4, parts.get(i) + " and " + parts.get(j) + ": " + stacks);
        if (i / 4 == j / 4) {
          assertEquals(Collections.nCopies(stacks.size(), "direct"), stacks);
        } else {
          assertEncrypted(stacks);
        }
      }
    }
  }
}
