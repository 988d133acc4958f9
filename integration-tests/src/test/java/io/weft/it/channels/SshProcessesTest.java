package io.weft.it.channels;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Node;
import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** How ssh asks its questions, and how it ends. The nodes are processes, for their environment. */
class SshProcessesTest extends OnSshd {
  private static final String[] ASKS_FOR_A_CODE = {
    "UsePAM yes",
    "KbdInteractiveAuthentication yes",
    "PermitRootLogin yes",
    "AuthenticationMethods publickey,keyboard-interactive"
  };

  @Test
  @NeedsRoot
  void aCodeIsAskedOnceAndMayTakeLongerThanADial() throws Exception {
    Sshd login = sshd("login", ASKS_FOR_A_CODE).withCode("493817").start();
    Node open = grid.join("b.lyon");

    // A node gives each address of its rendezvous 10 s.
    start(asking("sleep 11; echo 493817", login.settings()), "node").awaitReady();
    OpenGrid.ping(open, "a.home", "tls/ssh");
    assertEquals(1, prompts().size());
    assertEquals(1, login.count("Accepted keyboard-interactive"));
  }

  @Test
  @NeedsRoot
  void aWrongCodeIsSentOnce() throws Exception {
    Sshd login = sshd("login", ASKS_FOR_A_CODE).withCode("493817").start();
    WeftProcess node = start(asking("echo 111111", login.settings()), "node", "--wait", "1h");
    node.assertExit(2).awaitErr("the SSH host login refused the login");
    assertEquals(1, prompts().size());
  }

  @Test
  void aConnectThatIsGivenUpLeavesThePromptStanding() throws Exception {
    Sshd login = withPassphrase(sshd("login").start());
    String script = "until [ -e typed ]; do sleep 0.05; done; echo sesame";
    String direct = "<bootstrap><tls/><tcp/></bootstrap>";
    start(asking(script, login.settings(), direct), "node").awaitReady();
    Node open = grid.join("b.lyon");
    OpenGrid.ping(open, "a.home", "tls/tcp");
    var ssh = ConnectOptions.DEFAULTS.withAssembly("tls/ssh");

    var first = open.connectAsync("a.home", Node.PING_SERVICE, ssh);
    await("the prompt", () -> prompts().size() == 1);
    first.cancel(true);
    assertThrows(
        ConnectFailedException.class,
        () -> open.connect("a.home", Node.PING_SERVICE, ssh.withTimeout(Duration.ofMillis(300))));
    Files.createFile(folder.resolve("typed"));
    OpenGrid.ping(open, "a.home", "tls/ssh");
    assertEquals(1, prompts().size());
    assertEquals(1, login.visits());
  }

  @Test
  void theTerminalGetsThePromptAndTheNodeKeepsItsStreams() throws Exception {
    Path banner = Files.writeString(folder.resolve("banner"), "Maintenance on Monday\n");
    Sshd login = withPassphrase(sshd("login", "Banner " + banner).start());
    grid.join("b.lyon");
    ProcessBuilder command =
        WeftProcess.command(
            grid.variables("a.home", login.settings()),
            "connect",
            "--assembly=tls/ssh",
            "b.lyon:" + Node.PING_SERVICE);
    Path out = folder.resolve("out");
    WeftProcess terminal = onTerminal(command, "echo payload | ", " >" + out);
    terminal.awaitOut("Enter passphrase");
    terminal.awaitOut("ssh: Maintenance on Monday");
    terminal.type("sesame\n").assertExit(0);
    assertEquals("payload\n", Files.readString(out));
  }

  @Test
  void weftUpPromptsOnItsTerminalForAnAgentThatHasNone() throws Exception {
    Sshd login = withPassphrase(sshd("login").start());
    Map<String, String> variables = grid.variables("a.home", login.settings());
    variables.put("XDG_CONFIG_HOME", folder.resolve("config").toString());
    grid.own(() -> WeftProcess.run(0, variables, "down"));
    up(variables);
    assertEquals(1, login.visits());

    login.sessions().forEach(ProcessHandle::destroyForcibly);
    await(
        "the refusal",
        () -> WeftProcess.run(0, variables, "status").out().contains("refused the login"));
    up(variables);
    assertEquals(3, login.visits());
    assertTrue(WeftProcess.run(0, variables, "status").out().contains("connected, through SSH"));
  }

  private void up(Map<String, String> variables) throws Exception {
    WeftProcess terminal = onTerminal(WeftProcess.command(variables, "up"), "", "");
    terminal.awaitOut("Enter passphrase");
    terminal.type("sesame\n").assertExit(0);
  }

  private WeftProcess onTerminal(ProcessBuilder command, String before, String after)
      throws IOException {
    String line =
        command.command().stream()
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(joining(" ", before, after));
    command.command("script", "--quiet", "--return", "--command", line, "/dev/null");
    command.environment().putAll(Map.of("SHELL", "/bin/sh", "SSH_ASKPASS_REQUIRE", "never"));
    return grid.own(new WeftProcess(command));
  }

  @Test
  void theLoginEndsAfterItsLastNodeHasClosed() throws Exception {
    Sshd login = sshd("login").start();
    Node node = grid.join("a.home", login.settings());
    Path log = Files.readSymbolicLink(Path.of("/proc/" + clients().getFirst().pid(), "fd", "2"));
    assertEquals(
        "rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(log.getParent())));

    node.close();
    await("the end of ssh", () -> clients().isEmpty() && login.sessions().isEmpty());
  }

  @Test
  void aKilledNodeLeavesNothingThoughItsTemporaryFolderIsLong() throws Exception {
    Sshd login = sshd("login").start();
    ProcessBuilder command =
        WeftProcess.command(grid.variables("a.home", login.settings()), "node");
    Path temporary = Files.createDirectory(folder.resolve("long".repeat(30)));
    command.command().add(1, "-Djava.io.tmpdir=" + temporary);
    assertKillLeavesNothing(grid.own(new WeftProcess(command)).awaitReady());
  }

  @Test
  void aNodeThatIsKilledAtAJumpHostsPromptLeavesNothing() throws Exception {
    withPassphrase(sshd("jump").start());
    Sshd login = sshd("login").start("ProxyJump jump");
    WeftProcess node = start(asking("exec sleep 100", login.settings()), "node");
    await("the prompt", () -> prompts().size() == 1);
    assertKillLeavesNothing(node);
  }

  private void assertKillLeavesNothing(WeftProcess node) throws Exception {
    assertFalse(clients().isEmpty());
    kill(node);
    await("the end of ssh", () -> clients().isEmpty());
  }
}
