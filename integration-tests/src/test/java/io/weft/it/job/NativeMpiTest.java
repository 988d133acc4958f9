package io.weft.it.job;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Debian's Open MPI under {@code weft run}, with no option that names an address or a host. */
@NeedsRoot
@Tag("system")
class NativeMpiTest extends OnTwoSites {
  private static final long MIB = 1 << 20;

  @BeforeAll
  void compile() throws IOException {
    sites
        .lab()
        .hub()
        .shell(
            """
            cd src/test/resources/native-mpi
            mpicc.openmpi -O1 -o "$1/exchange" exchange.c
            mpifort.openmpi -o "$1/reduce" reduce.f90
            oshcc -o "$1/put" put.c
            cp gather.py "$1"
            chmod a+rx "$1"/*
            """,
            sites.bin().toString());
  }

  /** Returns the lines that a program prints for ranks on these hosts. */
  private static List<String> placement(String program, String... hosts) {
    List<String> lines = new ArrayList<>();
    for (String host : hosts) {
      lines.add(program + " " + lines.size() + " " + host);
    }
    return lines;
  }

  private static List<String> linesOf(String program, WeftProcess job) {
    return job.out().lines().filter(line -> line.startsWith(program + " ")).sorted().toList();
  }

  @Test
  void cFortranPythonAndOpenShmemSpanTwoNats() throws Exception {
    WeftProcess oslo = run(alice("n1.oslo"), "--job sim --name n1 --slots 2 --serve");
    PacketCounter crossing = sites.countBetweenSites();
    long relayed = sites.grid().counters().relayedBytes();
    WeftProcess job =
        run(
            alice("n1.lyon"),
            "--job sim --name n1 --slots 1 --hosts 2",
            """
            mpirun.openmpi exchange </dev/null; echo next; read -r _
            mpirun.openmpi reduce </dev/null
            mpirun.openmpi python3 %s/gather.py </dev/null; echo last; read -r _
            oshrun put </dev/null
            """
                .formatted(sites.bin()));

    job.awaitOut("next\n");
    assertTrue(crossing.bytes() > 4 * MIB, "the all-to-all did not cross between the NATs");
    job.type("\n").awaitOut("last\n");
    PacketCounter shmem = sites.countBetweenSites();
    job.type("\n").assertExit(0);
    assertTrue(shmem.bytes() > 2 * MIB, "the puts did not cross between the NATs");
    oslo.assertExit(0);
    assertTrue(sites.grid().counters().relayedBytes() - relayed < MIB);
    for (String program : List.of("c", "fortran", "python", "shmem")) {
      assertEquals(placement(program, "n1-lyon", "n1-oslo", "n1-oslo"), linesOf(program, job));
    }
  }

  @Test
  void onOneLanRanksConnectDirectlyAndTheMpiChoosesItsTransports() throws Exception {
    WeftProcess other = run(alice("n2.lyon"), "--job lan --name b --slots 1 --serve");
    PacketCounter loopback = TwoSites.countLoopback(sites.host("n2.lyon"));
    PacketCounter lan =
        sites.host("n2.lyon").countSent("ip daddr " + sites.host("n1.lyon").address());
    WeftProcess job =
        run(
            alice("n1.lyon"),
            "--job lan --name a --slots 1 --hosts 2",
            "echo \"[$OMPI_MCA_btl$OMPI_MCA_pml$UCX_TLS$FI_PROVIDER]\"; mpirun.openmpi exchange");

    assertHas(job.endInput().assertExit(0).out(), "[]\n");
    other.assertExit(0);
    assertEquals(placement("c", "a-lyon", "b-lyon"), linesOf("c", job));
    assertTrue(lan.bytes() > MIB && loopback.bytes() < MIB / 4, "the bytes went through the agent");
  }

  @Test
  void aRunningJobFinishesCorrectlyAlthoughItsNatChangesAddress() throws Exception {
    WeftProcess oslo = run(alice("n1.oslo"), "--job nat --name b --slots 1 --serve");
    LabUser user = alice("n1.lyon");
    WeftProcess job =
        run(user, "--job nat --name a --slots 1 --hosts 2", "mpirun.openmpi exchange stop");
    job.awaitErr("exchanging");

    sites.oslo().changePublicAddress();
    PacketCounter afterwards = sites.countBetweenSites();
    long relayed = sites.grid().counters().relayedBytes();
    user.write("stop", "");

    job.assertExit(0);
    oslo.assertExit(0);
    assertEquals(placement("c", "a-lyon", "b-oslo"), linesOf("c", job));
    // The last round starts after the change, on a new direct path or on the relay.
    assertTrue(afterwards.bytes() + sites.grid().counters().relayedBytes() - relayed > 2 * MIB);
  }
}
