package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.internal.text.Text;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft exec} as a process, with its signals, terminal and options. */
@Tag("system")
class ExecCommandTest {
  @TempDir static Path home;

  private static CommandGrid grid;
  private static WeftProcess server;

  @BeforeAll
  static void start() throws Exception {
    grid = new CommandGrid();
    server = node("far", "--exec", "--audit", home.resolve("audit").toString());
  }

  @AfterAll
  static void stop() {
    server.close();
    grid.close();
  }

  private static WeftProcess node(String name, String... options) throws Exception {
    Map<String, String> variables = new HashMap<>(grid.variables);
    variables.putAll(Map.of("HOME", home.toString(), "SHELL", "/bin/sh", "WEFT_NAME", name));
    ProcessBuilder node = WeftProcess.command(variables, "node");
    node.command().addAll(List.of(options));
    return new WeftProcess(node).awaitReady();
  }

  private static ProcessBuilder exec(String... args) {
    ProcessBuilder command = WeftProcess.command(grid.variables, "exec");
    command.command().addAll(List.of(args));
    return WeftProcess.interruptible(command);
  }

  /** Runs a script in which the words of {@code weft exec} take the place of {@code %s}. */
  private static ProcessBuilder script(String script, String... runner) {
    ProcessBuilder command = exec();
    String words = command.command().stream().map(Text::shellWord).collect(Collectors.joining(" "));
    command.command(runner).command().add(script.replace("%s", words));
    command.environment().putAll(Map.of("SHELL", "/bin/sh", "TERM", "vt220"));
    return command;
  }

  private static ProcessBuilder inShell(String script) {
    return script(script, "sh", "-c");
  }

  private static ProcessBuilder onTerminal(String script) {
    return script(script, "script", "--quiet", "--return", "/dev/null", "--command");
  }

  private static void awaitGone(String pid) throws Exception {
    try {
      while (!Files.readString(Path.of("/proc", pid, "stat")).contains(") Z ")) {
        Thread.sleep(20);
      }
    } catch (IOException gone) {
      // Reaped, and not only a zombie.
    }
  }

  @Test
  void itTakesTheOptionsOfSshAndGivesTheStreamsAndStatusOfTheCommand() throws Exception {
    String user = System.getProperty("user.name");
    ProcessBuilder command =
        exec(
            "-x",
            "-4",
            "-o",
            "SendEnv=GIT_* WEFT_*",
            "-oBatchMode=yes",
            "-p",
            "22",
            user + "@far-lyon",
            "--",
            "cat",
            "--",
            "-",
            ";",
            "echo $GIT_PROTOCOL ${WEFT_TICKET-none} $PWD >&2;",
            "exit",
            "7");
    command.environment().put("GIT_PROTOCOL", "version=2");
    try (WeftProcess exec = new WeftProcess(command)) {
      exec.type("typed").endInput().assertExit(7);

      assertEquals("typed", exec.out());
      assertEquals("version=2 none " + home + "\n", exec.err());
      assertHas(server.err(), "a shell as " + user + " on far.lyon");
      assertHas(Files.readString(home.resolve("audit")), "\"command\":\"cat -- - ; echo");
    }
  }

  @Test
  void aNodeWithNoAuditLogPrintsEachCommandOnOneLineWithItsCaller() throws Exception {
    try (WeftProcess node = node("plain", "--exec")) {
      grid.run(0, "exec", "-n", "--name=caller", "plain", "true\ntrue");

      node.awaitErr("exec by caller\\.\\w+, owner \\S+: true.+true\n");
    }
  }

  @Test
  void anOptionAfterTheNodeIsWrongUsage() throws Exception {
    assertHas(grid.run(255, "exec", "far", "-t", "tty").err(), "write -t before the node");
  }

  @Test
  void argumentsTravelAsBytesAndAnUnreadableNullDeviceIsNoInput() throws Exception {
    try (WeftProcess exec =
        new WeftProcess(
            inShell("%s far 'cat; printf' -- \"$(printf -- '--a=\\377')\" 0>/dev/null"))) {
      assertArrayEquals(
          new byte[] {'-', '-', 'a', '=', (byte) 0xff}, exec.assertExit(0).outBytes());
    }
  }

  @Test
  void aSignalReachesTheCommandAndAKilledCallersCommandIsHungUp() throws Exception {
    String script =
        "trap 'echo got INT' INT; trap 'echo got TERM' TERM; echo pid $$; while :; do sleep 0.05; done";
    try (WeftProcess exec = new WeftProcess(exec("far", script))) {
      String pid = exec.awaitOut("pid (\\d+)\n").group(1);
      for (String signal : List.of("INT", "TERM")) {
        exec.signal(signal);
        exec.awaitOut("got " + signal);
      }
      exec.signal("KILL");
      awaitGone(pid);
    }
  }

  @Test
  void outputThatCannotBeWrittenIsAFailureButAClosedPipeIsQuiet() throws Exception {
    try (WeftProcess full =
            new WeftProcess(exec("-n", "far", "echo lost").redirectOutput(new File("/dev/full")));
        WeftProcess head = new WeftProcess(inShell("(%s far yes; echo status $? >&2) | head -1"))) {
      assertHas(full.assertExit(255).err(), "cannot write to standard output");
      assertEquals("status 141\n", head.assertExit(0).err());
    }
  }

  @Test
  void aShellGetsTheLocalTerminalsModesAndSizeWhichAreRestoredAfterwards() throws Exception {
    String script =
        "stty rows 31 cols 99 erase '^H'; before=$(stty -g); echo on $(tty); %s far; echo status $?;"
            + " [ $before = $(stty -g) ] && echo restored";
    try (WeftProcess exec = new WeftProcess(onTerminal(script))) {
      String terminal = exec.awaitOut("on (\\S+)\r").group(1);
      exec.awaitOut("[$#] $");
      exec.type("echo $TERM $(stty size) $(stty -a | grep -o ' erase = ..')\r");
      exec.awaitOut("vt220 31 99 erase = \\^H\r");
      exec.type("(trap 'stty size' WINCH; echo w$((1+1)); while :; do sleep 0.05; done)\r")
          .awaitOut("w2");
      new ProcessBuilder("stty", "-F", terminal, "cols", "77").start().waitFor();
      exec.awaitOut("31 77\r");
      exec.type("\3").awaitOut("\\^C\\s*[$#] $");

      assertHas(exec.type("exit 5\r").assertExit(0).out(), "status 5\r\nrestored");
    }
  }

  @Test
  void theTerminalIsRestoredAfterASignalAndAfterTheEscape() throws Exception {
    String script =
        """
        before=$(stty -g); exec 3<&0
        %s far <&3 & echo pid $!; wait $!; echo status $?; [ $before = $(stty -g) ] && echo restored
        %s -t far 'echo started; sleep 80'; echo status $?; [ $before = $(stty -g) ] && echo restored
        """;
    try (WeftProcess exec = new WeftProcess(onTerminal(script))) {
      long pid = Long.parseLong(exec.awaitOut("pid (\\d+)\r").group(1));
      exec.awaitOut("[$#] $");
      ProcessHandle.of(pid).orElseThrow().destroy();
      exec.awaitOut("status 143\r\nrestored\r\nstarted");

      assertHas(
          exec.type("~.").assertExit(0).out(), "disconnected by ~.\r\nstatus 255\r\nrestored");
    }
  }

  @Test
  void anotherOwnerNeedsAnOptionAtBothEnds() throws Exception {
    Map<String, String> bob = Map.of("WEFT_TICKET", grid.ticketOf("bob"));
    try (WeftProcess _ = node("shared", "--exec-from", "bob")) {
      assertHas(WeftProcess.run(255, bob, "exec", "far", "touch ran").err(), "--exec-from 'bob'");
      server.awaitErr("refused.*--exec-from 'bob'");
      String refusal = WeftProcess.run(255, bob, "exec", "shared", "touch ran").err();
      assertFalse(Files.exists(home.resolve("ran")));

      String owner = refusal.replaceFirst("(?s).*give --with '(\\w+)'.*", "$1");
      WeftProcess.run(0, bob, "exec", "--with", owner, "shared", "true");
    }
  }

  @Test
  void aKilledNodeLeavesNoCommandAndItsCallerFails() throws Exception {
    try (WeftProcess node = node("killed", "--exec");
        WeftProcess exec = new WeftProcess(exec("killed", "sleep 80 & echo $!; wait"))) {
      String pid = exec.awaitOut("(\\d+)\n").group(1);

      node.signal("KILL");

      assertHas(exec.assertExit(255).err(), "lost the connection to killed.lyon");
      awaitGone(pid);
    }
  }

  @Test
  void aCommandOfAKilledNodeDoesNotReadTheEndOfItsInput() throws Exception {
    Path verdict = home.resolve("verdict");
    String command = "trap '' HUP; echo $$; cat; echo complete > '" + verdict + "'";
    try (WeftProcess node = node("cut", "--exec");
        WeftProcess exec = new WeftProcess(exec("cut", command))) {
      String pid = exec.awaitOut("(\\d+)\n").group(1);

      node.signal("KILL");

      exec.assertExit(255);
      awaitGone(pid);
      assertFalse(Files.exists(verdict));
    }
  }

  @Test
  void execIsOffUnlessAskedForAndAPolicyCanForbidIt() throws Exception {
    Path policy =
        Files.writeString(home.resolve("policy.xml"), "<site><limit service='*'/></site>");
    Map<String, String> limited = new HashMap<>(grid.variables);
    limited.put("WEFT_POLICY", policy.toString());
    try (Node _ = new NodeBuilder(grid.variables).interfaces("lo").name("plain").join();
        Node _ = new NodeBuilder(grid.variables).interfaces("lo").name("plain-lyon").join()) {
      assertHas(grid.run(255, "exec", "plain", "true").err(), "start it with --exec");
      assertHas(grid.run(255, "exec", "plain-lyon", "true").err(), "plain.lyon or plain-lyon.lyon");
    }
    assertHas(
        WeftProcess.run(2, limited, "node", "--exec").err(), "does not allow the service \"exec\"");
    grid.run(255, "exec", "-L", "80:a:80", "far");
  }
}
