package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code weft expose SERVICE -- PROGRAM}, with a server that the test steers through its input. */
class ExposedProgramTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private static final String SERVER =
      """
      import os, signal, socket, subprocess, sys
      at = sys.argv[1].removeprefix('--at=')
      signal.signal(signal.SIGTERM, lambda *_: sys.exit(42))
      print('at', at, flush=True)
      for line in sys.stdin:
          verb, *rest = line.split()
          if verb == 'listen' and at.isdigit():
              family = socket.AF_INET6 if ':' in rest[0] else socket.AF_INET
              server = socket.create_server((rest[0], int(at)), family=family)
          elif verb == 'listen':
              server = socket.create_server(at, family=socket.AF_UNIX)
          elif verb == 'close':
              server.close()
          elif verb == 'answer':
              with server.accept()[0] as client:
                  client.sendall(b'x' * int(rest[0]))
          elif verb == 'detach':
              subprocess.run(['setsid', 'sh', '-c', 'trap "" TERM; sleep 600 & echo daemon $!'])
          elif verb == 'exit':
              sys.exit(int(rest[0]))
          print('did', verb, flush=True)
      """;

  @AutoClose private final CommandGrid grid = new CommandGrid();

  @AutoClose
  private final Node near =
      new NodeBuilder(Map.of()).ticket(grid.ticket).name("near").interfaces("lo").join();

  ExposedProgramTest() throws IOException {}

  private ProcessBuilder command(String placeholder) {
    String at = "--at=" + placeholder;
    return WeftProcess.command(
        grid.variables, "expose", "talk", "--name=far", "--", "python3", "-c", SERVER, at);
  }

  private WeftProcess expose(String placeholder) throws IOException {
    return new WeftProcess(command(placeholder));
  }

  private static String address(WeftProcess expose) throws InterruptedException {
    return expose.awaitOut("at (.*)\n").group(1);
  }

  private int answerLength() throws IOException {
    try (Connection connection = near.connect("far", "talk")) {
      connection.setReadTimeout(Duration.ofSeconds(60));
      return connection.inputStream().readAllBytes().length;
    }
  }

  private static void awaitEnd(String pid) throws Exception {
    Deadline deadline = Deadline.after(Duration.ofSeconds(60));
    while (runs(pid)) {
      assertFalse(deadline.expired(), "process " + pid + " is left");
      Thread.sleep(20);
    }
  }

  private static boolean runs(String pid) {
    try {
      return Files.readAllBytes(Path.of("/proc", pid, "cmdline")).length > 0;
    } catch (IOException gone) {
      return false;
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"{port}", "{socket}"})
  void aWaitingForwardGetsTheWholeAnswerOfAProgramThatServesOnceAndExits(String placeholder)
      throws Exception {
    try (WeftProcess forward = grid.start("forward", "0", "far:talk").awaitReady();
        Socket client =
            new Socket(LOOPBACK, Integer.parseInt(forward.awaitOut("(\\d+)\n").group(1)))) {
      forward.awaitErr("a client waits for far:talk to start");
      try (WeftProcess expose = expose(placeholder)) {
        address(expose);
        assertThrows(ConnectFailedException.class, this::answerLength);
        assertFalse(expose.err().contains("is ready"), expose::toString);

        expose.type("listen ::1\nanswer 3000000\nexit 7\n").awaitReady();

        assertEquals(3_000_000, client.getInputStream().readAllBytes().length);
        expose.assertExit(7);
      }
    }
  }

  @Test
  void anotherProcessOfTheUserOnThePortIsNotTheProgram() throws Exception {
    try (WeftProcess expose = expose("{port}")) {
      try (ServerSocket _ = new ServerSocket(Integer.parseInt(address(expose)), 1, LOOPBACK)) {
        expose.awaitErr("is not exposed: another program has taken its port");
        assertThrows(ConnectFailedException.class, this::answerLength);
      }
      expose.type("listen 127.0.0.1\nanswer 5\n").awaitReady();
      assertEquals(5, answerLength());
      expose.endInput().assertExit(0);
    }
  }

  @Test
  @NeedsRoot
  void aPortThatTheProgramHasClosedNeverLeadsToAnotherUsersServer() throws Exception {
    try (WeftProcess expose = expose("{port}")) {
      String port = address(expose);
      expose.type("listen 127.0.0.1\n").awaitReady().type("close\n").awaitOut("did close");
      List<String> asOther =
          new ArrayList<>(List.of("setpriv", "--reuid=4711", "--regid=4711", "--clear-groups"));
      asOther.addAll(List.of("/usr/bin/python3", "-c", SERVER, port));
      try (WeftProcess other = new WeftProcess(WeftProcess.program(Map.of(), asOther))) {
        other.type("listen 127.0.0.1\nanswer 1\n").awaitOut("did listen");

        assertThrows(IOException.class, this::answerLength);

        expose.awaitErr("cannot connect to localhost:" + port + " .*another program has taken");
        try (Socket first = new Socket(LOOPBACK, Integer.parseInt(port))) {
          first.setSoTimeout(60_000);
          assertEquals("x", new String(first.getInputStream().readAllBytes(), UTF_8));
        }
        other.endInput().assertExit(0);
      }
      expose.type("listen ::1\nanswer 2\n").awaitOut("(?s)did close.*did listen");
      assertEquals(2, answerLength());
      expose.endInput().assertExit(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TERM", "KILL"})
  void aSignalEndsTheProgramAndLeavesNoProcessAndNoSocket(String signal) throws Exception {
    try (WeftProcess expose = expose("{socket}")) {
      Path folder = Path.of(address(expose)).getParent();
      assertEquals(
          "rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)));
      String daemon = expose.type("listen\ndetach\n").awaitOut("daemon (\\d+)\n").group(1);

      expose.awaitReady().signal(signal);

      expose.assertExit(signal.equals("TERM") ? 42 : 137);
      assertFalse(signal.equals("TERM") && runs(daemon));
      awaitEnd(daemon);
      Deadline deadline = Deadline.after(Duration.ofSeconds(60));
      while (Files.exists(folder)) {
        assertFalse(deadline.expired(), folder + " is left");
        Thread.sleep(20);
      }
    }
  }

  @Test
  @NeedsRoot
  void withNoProcItServes() throws Exception {
    ProcessBuilder elsewhere = command("{port}");
    String hide = "mount -t tmpfs none /proc && exec \"$@\"";
    elsewhere.command().addAll(0, List.of("unshare", "-m", "sh", "-c", hide, "sh"));
    // Without /proc, the loader cannot find the libraries beside the java command.
    elsewhere.environment().put("LD_LIBRARY_PATH", System.getProperty("java.home") + "/lib");
    try (WeftProcess expose = new WeftProcess(elsewhere)) {
      expose.type("listen 127.0.0.1\n").awaitReady().type("answer 3\n");
      assertEquals(3, answerLength());
      expose.type("exit 5\n").assertExit(5);
    }
  }

  @Test
  void aProgramThatDoesNotServeIsReported() throws Exception {
    assertHas(grid.run(2, "expose", "talk", "--", "sleep", "9").err(), "{port} or {socket}");
    assertHas(
        grid.run(127, "expose", "talk", "--", "no-such", "{port}").err(), "cannot run no-such");
    assertHas(
        grid.run(1, "expose", "talk", "--", "true", "{port}").err(), "ended before it listened");
    grid.run(3, "expose", "talk", "--", "sh", "-c", "exit 3", "{port}");
  }

  @Test
  void aBadServiceNameStartsNoProgram() throws Exception {
    WeftProcess expose = grid.run(2, "expose", "weft.talk", "--", "echo", "{port}");

    assertHas(expose.err(), "bad service \"weft.talk\"");
    assertEquals("", expose.out());
  }

  @Test
  @NeedsRoot
  void aProgramIsAbsentAlthoughThePathHasAFolderThatCannotBeEntered(@TempDir Path folder)
      throws Exception {
    Path closed = Files.createDirectory(folder.resolve("closed"));
    Files.setPosixFilePermissions(closed, Set.of());
    ProcessBuilder command =
        WeftProcess.command(grid.variables, "expose", "talk", "--", "no-such", "{port}");
    command
        .command()
        .addAll(0, List.of("setpriv", "--bounding-set=-dac_override,-dac_read_search"));
    command.environment().put("PATH", closed + ":/usr/bin:/bin");
    try (WeftProcess expose = new WeftProcess(command)) {
      assertHas(expose.assertExit(127).err(), "cannot run no-such");
    }
  }
}
