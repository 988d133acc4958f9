package io.weft.it.channels;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.LoginRefusedException;
import io.weft.Node;
import io.weft.RendezvousStatus;
import io.weft.internal.lifecycle.Threads;
import io.weft.it.WeftProcess;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The processes of one user share one login, and its refusal. */
class SshSharingTest extends OnSshd {
  private static final String DIRECT = "<bootstrap><tls/><tcp/></bootstrap>";

  @Test
  void sixRanksBehindMaxStartupsTwoShareOneLoginThatOutlivesTheirJob() throws Exception {
    Sshd login = withPassphrase(sshd("login", "MaxStartups 2").start());
    String settings = login.settings().replace("5s", "1h");
    Map<String, String> variables = asking("echo sesame", settings);
    List<InetSocketAddress> server = List.of(grid.rendezvous.address());
    variables.put(
        "WEFT_TICKET", grid.authority.invite("home", "*", Duration.ofDays(99), server).encode());
    List<String> args = new ArrayList<>(List.of("mpirun -n 6 --job sim --size 6".split(" ")));
    args.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    args.addAll(List.of("io.weft.it.mpi.Steps", "init", "barrier", "finalize"));
    start(variables, args.toArray(String[]::new)).assertExit(0);

    grid.join("a.home", settings);
    assertEquals(1, prompts().size());
    assertEquals(1, login.visits());
    assertEquals(0, login.count("drop connection"));
  }

  @Test
  void processesThatStartTogetherShareOneRefusal() throws Exception {
    Sshd login = withPassphrase(sshd("login").start());
    Map<String, String> variables = asking("echo wrong", login.settings());
    for (WeftProcess rank :
        List.of(start(variables, "nodes"), start(variables, "nodes"), start(variables, "nodes"))) {
      assertHas(rank.assertExit(2).err(), "the SSH host login refused the login");
    }
    assertEquals(1, login.visits());
  }

  @Test
  void theLoginAndItsJumpHostOutliveTheJobThatOpenedThem() throws Exception {
    Sshd jump = sshd("jump").start();
    Sshd login = sshd("login").start("ProxyJump jump");
    ProcessBuilder job = WeftProcess.command(grid.variables("c.home", login.settings()), "node");
    job.command().addFirst("setsid");
    WeftProcess opener = grid.own(new WeftProcess(job)).awaitReady();
    grid.join("b.lyon");
    Node second = grid.join("a.home", login.settings());
    Connection link = ping(second, "b.lyon", "tls/ssh");

    Sshd.run("kill", "-TERM", "--", "-" + opener.process().pid());
    opener.awaitExit();
    echoes(link);
    assertEquals(List.of(1L, 1L), List.of(jump.visits(), login.visits()));

    link.close();
    second.close();
    await("the end of both logins", () -> clients().isEmpty());
  }

  @Test
  void aNewCommandMayTryAgainAndARefusedNodeThenUsesItsLogin() throws Exception {
    Sshd login = sshd("login").start();
    Path allowed = Path.of(login.key + ".pub");
    Path aside = Files.move(allowed, folder.resolve("aside"));
    Node refused = grid.join("a.home", login.settings(), DIRECT);
    grid.join("b.lyon");
    assertThrows(ConnectFailedException.class, () -> ping(refused, "b.lyon", "tls/ssh"));

    Files.move(aside, allowed);
    assertThrows(ConnectFailedException.class, () -> ping(refused, "b.lyon", "tls/ssh"));
    assertThrows(LoginRefusedException.class, () -> grid.join("d.home", login.settings()));
    start(grid.variables("c.home", login.settings()), "node").awaitReady();
    ping(refused, "b.lyon", "tls/ssh");
    assertEquals(2, login.visits());
  }

  @Test
  void aRunningNodeReportsARefusalAndTriesAgainOnlyWhenAsked() throws Exception {
    Sshd login = sshd("login").start();
    Node node = grid.join("a.home", login.settings());
    Path allowed = Path.of(login.key + ".pub");
    Path aside = Files.move(allowed, folder.resolve("aside"));
    login.sessions().forEach(ProcessHandle::destroyForcibly);
    await("the refusal", () -> node.rendezvous().loginRefused());
    assertEquals(2, login.visits());

    Files.move(aside, allowed);
    assertEquals(RendezvousStatus.State.CONNECTED, node.reconnect().get().state());
    assertEquals(3, login.visits());
  }

  @Test
  void aDroppedConnectionIsNoRefusal() throws Exception {
    Sshd login = sshd("login").start();
    login.close();
    AtomicInteger dropped = new AtomicInteger();
    Thread dropper;
    try (ServerSocket busy = new ServerSocket(login.port, 1, OpenGrid.LOOPBACK)) {
      dropper = Threads.startDaemon("dropper", () -> dropAll(busy, dropped));
      assertSays(
          assertThrows(ConnectException.class, () -> grid.join("a.home", login.settings())),
          "cannot reach the SSH host login",
          "Connection closed");
    }
    dropper.join();
    assertEquals(3, dropped.get());
    login.restart();
    grid.join("a.home", login.settings());
  }

  /** Reads the client's greeting first, so that the close is no reset. */
  private static void dropAll(ServerSocket server, AtomicInteger dropped) {
    try {
      while (true) {
        try (Socket client = server.accept()) {
          client.getInputStream().read(new byte[256]);
          dropped.incrementAndGet();
        }
      }
    } catch (IOException closed) {
      // The test has closed the server.
    }
  }
}
