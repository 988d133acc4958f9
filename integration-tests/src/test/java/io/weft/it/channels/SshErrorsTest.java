package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.Node;
import io.weft.it.WeftProcess;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Each failure of SSH names the hop, the cause and the fix, and a refusal is not tried again. */
class SshErrorsTest extends OnSshd {
  private static final String NO_KEYS = "AuthorizedKeysFile none";

  /** Joins with more patience than the test has, so only a final error can pass. */
  private ConfigException refusal(String siteFile) throws IOException {
    Map<String, String> variables = grid.variables("a.home", siteFile);
    variables.put("WEFT_WAIT", "1h");
    return assertThrows(ConfigException.class, () -> grid.join(variables));
  }

  private ConnectException failure(Sshd login) {
    return assertThrows(ConnectException.class, () -> grid.join("a.home", login.settings()));
  }

  @Test
  void aRefusedLogin() throws Exception {
    Sshd login = sshd("login", NO_KEYS).start("LogLevel QUIET");
    assertSays(
        refusal(login.settings()),
        "the SSH host login refused the login",
        "Permission denied (publickey)",
        "\"ssh login\"");
    assertEquals(1, login.visits());
  }

  @Test
  void anUnknownHostKey() throws Exception {
    Sshd login = sshd("login").start();
    Files.writeString(login.knownHosts, "");
    assertSays(
        refusal(login.settings()),
        "the SSH host login has an unknown or changed host key",
        "No ED25519 host key is known",
        "run \"ssh login\"");
    assertEquals("", Files.readString(login.knownHosts));
    assertEquals(1, login.visits());
  }

  @Test
  void aHostKeyThatChangesEndsTheTriesOfARunningNode() throws Exception {
    Sshd login = sshd("login").start();
    WeftProcess node = start(grid.variables("a.home", login.settings()), "node").awaitReady();
    String otherKey = Files.readString(folder.resolve("user key.pub"));
    Files.writeString(login.knownHosts, "[127.0.0.1]:" + login.port + " " + otherKey);

    login.sessions().forEach(ProcessHandle::destroyForcibly);
    node.awaitErr("the SSH host login has an unknown or changed host key.*has changed");
    node.assertExit(1);
    assertEquals(2, login.visits());
  }

  @Test
  void laterConnectionsRepeatARefusedLoginOnlyWhenAsked() throws Exception {
    Sshd login = sshd("login", NO_KEYS).start();
    Node behind = grid.join("a.home", login.settings(), "<bootstrap><tls/><tcp/></bootstrap>");
    grid.join("b.lyon");
    for (int i = 0; i < 3; i++) {
      assertSays(
          assertThrows(ConnectFailedException.class, () -> ping(behind, "b.lyon", "tls/ssh")),
          "refused the login");
    }
    assertEquals(1, login.visits());

    behind.reconnect().get();
    assertThrows(ConnectFailedException.class, () -> ping(behind, "b.lyon", "tls/ssh"));
    assertEquals(2, login.visits());
  }

  @Test
  void aJumpHostThatRefusesIsNamed() throws Exception {
    Sshd jump = sshd("jump", NO_KEYS).start();
    Sshd login = sshd("login").start("ProxyJump jump");
    assertSays(refusal(login.settings()), "the SSH jump host jump, on the way to login, refused");
    assertEquals(1, jump.visits());
    assertEquals(0, login.visits());
  }

  @Test
  void aJumpHostThatForbidsForwardingIsNamed() throws Exception {
    sshd("jump", "AllowTcpForwarding no").start();
    Sshd login = sshd("login").start("ProxyJump jump");
    assertSays(refusal(login.settings()), "jump host jump", "forbids forwarding to login");
  }

  @Test
  void forbiddenForwardingIsNotWorkedRound() throws Exception {
    Sshd login = sshd("login", "AllowTcpForwarding no").start();
    assertSays(
        refusal(login.settings()),
        "the SSH host login forbids forwarding to 127.0.0.1:" + rendezvousPort(),
        "AllowTcpForwarding",
        "ask its administrators");
    await("the end of the login", () -> login.count("Disconnected from user") == 1);
    assertEquals(1, login.count("server_input_channel_open: ctype"));
  }

  @Test
  void forbiddenForwardingBehindAnOpenMaster() throws Exception {
    Sshd login = sshd("login", "AllowTcpForwarding no").start("ControlPath " + folder + "/master");
    WeftProcess master = grid.own(login.ssh("-M", "-N"));
    await("the master", () -> Files.exists(folder.resolve("master")));
    assertSays(failure(login), "the SSH host login did not connect", "AllowTcpForwarding");
    master.awaitErr("administratively prohibited");
    assertSays(refusal(login.settings().replace("-F", "-S none -F")), "forbids forwarding");
  }

  @Test
  void aDestinationThatRefuses() throws Exception {
    Sshd login = sshd("login").start();
    String port = rendezvousPort();
    grid.rendezvous.close();
    ConnectException failure =
        assertSays(
            failure(login),
            "the SSH host login cannot connect to 127.0.0.1:" + port + " (Connection refused)",
            "as seen from that host",
            "weft init --ssh");
    assertFalse(failure.getMessage().contains("TLS"), failure::getMessage);
  }

  @Test
  void aServerThatIsDown() throws Exception {
    Sshd login = sshd("login").start();
    login.close();
    assertSays(failure(login), "cannot reach the SSH host login", "Connection refused");
  }

  @Test
  void badSettings() throws Exception {
    String settings = "<settings><ssh host='%s' options='-F /dev/null %s'/></settings>";
    assertSays(refusal(settings.formatted("-V", "")), "host", "no leading -");
    assertSays(refusal(settings.formatted("127.0.0.1", "-f")), "options", "none of");
    assertSays(
        refusal(settings.formatted("127.0.0.1", "-o Colour=red")),
        "Bad configuration option: colour");
  }

  @Test
  void aMachineWithNoClient() throws Exception {
    String out = WeftProcess.run(0, Map.of("PATH", folder.toString()), "components").out();
    assertTrue(out.contains("there is no ssh on the PATH"), out);
  }
}
