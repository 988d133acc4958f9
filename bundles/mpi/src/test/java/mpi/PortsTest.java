package mpi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.mpi.Ranks;
import io.weft.mpi.p2p.PeerConnections;
import io.weft.testkit.OwnersGrid;
import java.util.List;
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

  private static Ranks jobOf(OwnersGrid grid, String owner, String with) throws Exception {
    String ticket = grid.variables(owner, "lyon").get("WEFT_TICKET");
    return new Ranks(
        Ranks.Setup.at("lyon/a").with("WEFT_TICKET", ticket).with("WEFT_JOB_WITH", with));
  }

  @Test
  void namesAndPortsAreTheirOwnersUnlessBothJobsNameTheOther() throws Exception {
    try (OwnersGrid grid = new OwnersGrid();
        Ranks alice = jobOf(grid, "alice", "carol");
        Ranks bob = jobOf(grid, "bob", "alice");
        Ranks carol = jobOf(grid, "carol", "alice");
        Ranks carolAlone = jobOf(grid, "carol", "")) {
      alice.run(_ -> Intracomm.publishName("sea", Intracomm.openPort()));
      bob.run(_ -> assertFails(MPI.ERR_NAME, "--with 'bob'", () -> Intracomm.lookupName("sea")));
      carolAlone.run(
          _ -> assertFails(MPI.ERR_NAME, "--with 'alice'", () -> Intracomm.lookupName("sea")));
      bob.run(
          _ -> {
            Intracomm.publishName("sea", "bob's");
            assertEquals("bob's", Intracomm.lookupName("sea"));
          });
      String port = publishedPort(alice);
      bob.run(_ -> assertFails(MPI.ERR_PORT, "--with 'bob'", () -> COMM_WORLD.connect(port, 0)));
      carolAlone.run(
          _ -> assertFails(MPI.ERR_PORT, "--with 'alice'", () -> COMM_WORLD.connect(port, 0)));
      String rank = alice.job(0).node().name();
      assertThrows(ConnectFailedException.class, () -> bob.job(0).node().connect(rank, "mpi"));

      FutureTask<Boolean> called =
          inBackground(carol, _ -> swap(COMM_WORLD.connect(Intracomm.lookupName("sea"), 0), 1));
      alice.run(_ -> swap(COMM_WORLD.accept(port, 0), 0));
      assertTrue(called.get());
      for (Ranks job : List.of(alice, bob, carol, carolAlone)) {
        job.run(_ -> MPI.Finalize());
      }
    }
  }

  /** A rank's classes are its own, so the answer comes back through a property. */
  private static String publishedPort(Ranks job) throws Exception {
    job.run(_ -> System.setProperty("test.port", Intracomm.lookupName("sea")));
    return System.clearProperty("test.port");
  }

  private static FutureTask<Boolean> inBackground(Ranks job, Ranks.Body body) {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              job.run(body);
              return true;
            });
    Thread.ofPlatform().start(task);
    return task;
  }

  private static void swap(Intercomm other, int own) {
    int[] got = new int[1];
    other.sendRecv(new int[] {own}, 1, INT, 0, 0, got, 1, INT, 0, 0);
    assertEquals(1 - own, got[0]);
    other.disconnect();
  }

  @Test
  void finalizeFailsIfAJobThatWasSentAMessageIsLostAndNoCallSaidSo() throws Exception {
    try (Ranks sender = new Ranks(Ranks.Setup.of(1));
        Ranks victim = new Ranks(Ranks.Setup.of(1))) {
      FutureTask<Boolean> called =
          inBackground(
              victim,
              _ -> {
                Intercomm other =
                    COMM_WORLD.connect(Intracomm.lookupName("lost", timeout("90")), 0);
                other.probe(0, 0);
                PeerConnections.abort(other.context().remote().getFirst());
              });
      sender.run(
          _ -> {
            String port = Intracomm.openPort();
            Intracomm.publishName("lost", port);
            Intercomm other = COMM_WORLD.accept(port, 0);
            other.send(new int[1], 1, INT, 0, 0);
            MPI.progress().await(() -> MPI.engine().unreportedLoss().isPresent());
            assertFails(MPI.ERR_OTHER, "may not have arrived", MPI::Finalize);
          });
      assertTrue(called.get());
    }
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
