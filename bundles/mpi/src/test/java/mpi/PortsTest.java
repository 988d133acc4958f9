package mpi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.mpi.Ranks;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class PortsTest {
  private static Info timeout(String seconds) {
    Info info = new Info();
    info.set("timeout", seconds);
    return info;
  }

  private static void assertFails(int errorClass, String part, Executable call) {
    MPIException error = assertThrows(MPIException.class, call);
    assertEquals(errorClass, error.getErrorClass(), error::getMessage);
    assertTrue(error.getMessage().contains(part), error::getMessage);
  }

  /** Rank 1 of each side greets the other's rank 0, and then all add their merged ranks. */
  private static void talk(Intercomm other, boolean server) {
    assertEquals(server ? 3 : 2, other.getRemoteSize());
    int[] word = {server ? 11 : 22};
    if (other.getRank() == 1) {
      other.send(word, 1, INT, 0, 5);
    } else if (other.getRank() == 0) {
      assertEquals(1, other.recv(word, 1, INT, MPI.ANY_SOURCE, 5).getSource());
      assertEquals(server ? 22 : 11, word[0]);
    }
    Intracomm all = other.merge(!server);
    assertEquals(other.getRank() + (server ? 0 : 2), all.getRank());
    int[] sum = {all.getRank()};
    all.allReduce(sum, 1, INT, MPI.SUM);
    assertEquals(10, sum[0]);
    all.disconnect();
    other.disconnect();
  }

  @Test
  void jobsOfTwoSitesCoupleByNameAndTheServerOutlivesItsClient() throws Exception {
    try (Ranks server = new Ranks(Ranks.Setup.at("lyon/a", "lyon/a"));
        Ranks client = new Ranks(Ranks.Setup.at("oslo/b", "oslo/b", "oslo/b"))) {
      FutureTask<Boolean> called =
          new FutureTask<>(
              () -> {
                client.run(
                    rank -> {
                      talk(
                          COMM_WORLD.connect(
                              rank == 2
                                  ? Intracomm.lookupName("oc\u00e9an model", timeout("90"))
                                  : null,
                              2),
                          false);
                      MPI.Finalize();
                    });
                return true;
              });
      Thread.ofPlatform().start(called);
      server.run(
          rank -> {
            String port = rank == 1 ? Intracomm.openPort() : null;
            if (rank == 1) {
              Intracomm.publishName("oc\u00e9an model", port);
            }
            talk(COMM_WORLD.accept(port, 1), true);
          });
      assertTrue(called.get());

      server.run(
          _ -> {
            COMM_WORLD.barrier();
            MPI.Finalize();
          });
    }
    Ranks.run(
        2,
        _ ->
            assertFails(
                MPI.ERR_NAME, "has published", () -> Intracomm.lookupName("oc\u00e9an model")));
  }

  @Test
  void aNameHasOnePortUntilItIsWithdrawn() throws Exception {
    Ranks.run(
        2,
        rank -> {
          if (rank == 0) {
            Intracomm.publishName("ice", MPI.INFO_NULL, "first");
            assertFails(
                MPI.ERR_SERVICE,
                "has not published",
                () -> Intracomm.unpublishName("ice", "second"));
          }
          COMM_WORLD.barrier();
          assertEquals("first", Intracomm.lookupName("ice"));
          assertFails(
              MPI.ERR_SERVICE,
              "already stands for first",
              () -> Intracomm.publishName("ice", "second"));
          COMM_WORLD.barrier();
          if (rank == 0) {
            Intracomm.unpublishName("ice", MPI.INFO_NULL, "first");
            assertFails(MPI.ERR_NAME, "has published", () -> Intracomm.lookupName("ice"));
            Intracomm.publishName("ice", "second");
            assertEquals("second", Intracomm.lookupName("ice"));
            Intracomm.unpublishName("ice", "second");
          }
        });
  }

  @Test
  void anErrorAtTheRootIsThrownAtEveryRank() throws Exception {
    Ranks.run(
        2,
        _ -> {
          String port = Intracomm.openPort(MPI.INFO_NULL);
          assertFails(
              MPI.ERR_PORT, "cannot accept", () -> COMM_WORLD.accept(port, timeout("0.05"), 1));
          assertFails(
              MPI.ERR_INFO_VALUE,
              "expected seconds",
              () -> COMM_WORLD.accept(port, timeout("soon"), 0));
          assertFails(MPI.ERR_ROOT, "no rank 2", () -> COMM_WORLD.accept(port, 2));
          Intracomm.closePort(port);
          assertFails(MPI.ERR_PORT, "no open port", () -> Intracomm.closePort(port));
          assertFails(MPI.ERR_PORT, "no open port", () -> COMM_WORLD.accept(port, 0));
          assertFails(MPI.ERR_PORT, "cannot connect", () -> COMM_WORLD.connect(port, 0));
          assertFails(
              MPI.ERR_PORT, "not a name that openPort gave", () -> COMM_WORLD.connect("junk", 0));
          assertFails(
              MPI.ERR_PORT, "another grid", () -> COMM_WORLD.connect("gone.local:mpi-port-1", 0));
        });
  }

  @Test
  void callersThatGaveUpOrSendJunkAreSkipped() throws Exception {
    Ranks.run(
        2,
        rank -> {
          if (rank == 0) {
            Intracomm.publishName("busy", Intracomm.openPort());
          }
          String port = Intracomm.lookupName("busy", timeout("90"));
          if (rank == 1) {
            assertFails(
                MPI.ERR_PORT, "cannot connect", () -> COMM_SELF.connect(port, timeout("0.05"), 0));
            String[] parts = port.split(":", 2);
            try (Connection junk = MPI.engine().job().node().connect(parts[0], parts[1])) {
              junk.outputStream().write("GET / HTTP/1.0".getBytes(UTF_8));
            }
          }
          COMM_WORLD.barrier();

          Intercomm other = rank == 0 ? COMM_SELF.accept(port, 0) : COMM_SELF.connect(port, 0);
          int[] got = new int[1];
          other.sendRecv(new int[] {rank}, 1, INT, 0, 0, got, 1, INT, 0, 0);
          assertEquals(1 - rank, got[0]);
          other.disconnect();
          if (rank == 0) {
            Intracomm.unpublishName("busy", port);
            Intracomm.closePort(port);
          }
        });
  }
}
