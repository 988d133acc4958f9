package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.it.WeftProcess;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What an SSH login carries. */
class SshPathsTest extends OnSshd {
  private static final String ANY_PORT = "\\d+";

  @Test
  void aLoginThatMayOnlyReachTheRendezvousCarriesBootstrapAndRelay() throws Exception {
    Sshd login = sshd("login", "PermitOpen 127.0.0.1:" + rendezvousPort()).start();
    String rule = "<rule use='tls/ssh tls/relay'/>";
    Node behind = grid.join("a.home", login.settings(), rule);
    login.awaitForwards(1, rendezvousPort());
    grid.join("b.lyon", rule);

    assertEquals("tls/relay", ping(behind, "b.lyon").assembly());
    login.awaitForwards(2, rendezvousPort());
    assertEquals(1, login.visits());
  }

  @Test
  void manyLinksInBothDirectionsShareOneLogin() throws Exception {
    Sshd login = sshd("login").start();
    Node behind = grid.join("a.home", login.settings());
    Node open = grid.join("b.lyon");

    var options = ConnectOptions.DEFAULTS.withAssembly("tls/ssh");
    var links =
        Stream.iterate(0, i -> i + 1)
            .limit(40)
            .map(
                i ->
                    i % 2 == 0
                        ? behind.connectAsync("b.lyon", Node.PING_SERVICE, options)
                        : open.connectAsync("a.home", Node.PING_SERVICE, options))
            .toList();
    for (var link : links) {
      assertEquals("tls/ssh", echoes(link.get()).assembly());
    }
    login.awaitForwards(1 + links.size(), ANY_PORT);
    assertEquals(1, login.visits());
  }

  @Test
  void closingTheNodeWaitsForWhatTheServerStillHolds() throws Exception {
    Node behind = grid.join("a.home", sshd("login").start().settings());
    var listener = grid.join("b.lyon").listen("late");
    Connection out =
        behind.connect("b.lyon", "late", ConnectOptions.DEFAULTS.withAssembly("tls/ssh"));
    Connection in = listener.accept();
    int size = 1 << 20; // Less than SSH's window, so all of it leaves the node at once.
    out.write(ByteBuffer.allocate(size));

    behind.close(); // This ends the login, and with it whatever the server had not passed on.

    assertTrue(out.delivered().getNow(false));
    assertEquals(size, in.inputStream().readAllBytes().length);
  }

  @Test
  void aJumpHostIsCrossed() throws Exception {
    Sshd jump = sshd("jump").start();
    Sshd login = sshd("login").start("ProxyJump jump");
    grid.join("b.lyon");

    ping(grid.join("a.home", login.settings()), "b.lyon", "tls/ssh");
    jump.awaitForwards(1, Integer.toString(login.port));
    login.awaitForwards(2, ANY_PORT);
    assertEquals(List.of(1L, 1L), List.of(jump.visits(), login.visits()));
  }

  @Test
  void whatTheUsersConfigurationDoesForAShellIsLeftOut() throws Exception {
    int port = ReservedPorts.next();
    Sshd login =
        sshd("login")
            .start(
                "LocalForward 127.0.0.1:" + port + " 127.0.0.1:" + rendezvousPort(),
                "RemoteCommand false",
                "RequestTTY force",
                "ForkAfterAuthentication yes",
                "ControlMaster auto",
                "ControlPersist 10m",
                "ControlPath " + folder.resolve("master"));
    grid.join("b.lyon");
    Node behind = grid.join("a.home", login.settings());

    ping(behind, "b.lyon", "tls/ssh");
    assertThrows(ConnectException.class, () -> new Socket(OpenGrid.LOOPBACK, port).close());
    assertFalse(Files.exists(folder.resolve("master")));
    behind.close();
    await("the end of the login", () -> login.sessions().isEmpty());
  }

  @Test
  void anOpenMasterIsUsedAndLeftAsItWas() throws Exception {
    Sshd login = sshd("login").start("ControlPath " + folder + "/%%-%p");
    WeftProcess master = grid.own(login.ssh("-M", "-N"));
    await("the master", () -> Files.exists(folder.resolve("%-" + login.port)));
    long sockets = sockets(master);
    grid.join("b.lyon");

    Node behind = grid.join("a.home", login.settings());
    Connection link = ping(behind, "b.lyon", "tls/ssh");
    login.awaitForwards(2, ANY_PORT);
    assertTrue(sockets(master) > sockets);
    link.close();
    behind.close();
    await("the master to hold no socket of ours", () -> sockets(master) == sockets);
    grid.own(login.ssh("-O", "check")).assertExit(0);
    assertEquals(1, login.visits());

    Node next = grid.join("c.home", login.settings());
    grid.own(login.ssh("-O", "exit")).assertExit(0);
    await("a login of the node's own", () -> login.visits() == 2 && registered(next));
  }

  @Test
  void aLostLoginIsMadeAgain() throws Exception {
    Sshd login = sshd("login").start();
    Node behind = grid.join("a.home", login.settings());
    grid.join("b.lyon");
    Connection link = ping(behind, "b.lyon", "tls/ssh");

    login.close();
    assertThrows(IOException.class, () -> link.inputStream().read());
    await("a try in vain", () -> whyAway(behind).contains("cannot reach the SSH host login"));
    login.restart();
    await("the node to rejoin", () -> registered(behind));
    ping(behind, "b.lyon", "tls/ssh");
    assertEquals(1, login.visits());
  }

  @Test
  void aSilentLoginIsNoticed() throws Exception {
    Sshd login = sshd("login").start("ServerAliveInterval 1", "ServerAliveCountMax 2");
    Node behind = grid.join("a.home", login.settings());
    long visits = login.visits();
    for (ProcessHandle session : login.sessions()) {
      Sshd.run("kill", "-STOP", Long.toString(session.pid()));
    }
    await("a new login", () -> login.visits() > visits && registered(behind));
  }

  private static boolean registered(Node node) {
    return whyAway(node).isEmpty();
  }

  private static String whyAway(Node node) {
    try {
      node.nodes();
      return "";
    } catch (IOException e) {
      return e.toString();
    }
  }

  private static long sockets(WeftProcess process) throws IOException {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + process.process().pid(), "fd"))) {
      return descriptors.count();
    }
  }
}
