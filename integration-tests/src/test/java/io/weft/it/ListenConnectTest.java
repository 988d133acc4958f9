package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.Weft;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ListenConnectTest {
  @AutoClose private final CommandGrid grid;
  @TempDir Path folder;

  ListenConnectTest() throws Exception {
    grid = new CommandGrid();
  }

  private ProcessBuilder listen() {
    return WeftProcess.command(grid.variables, "listen", "talk", "--name", "host");
  }

  private ProcessBuilder connect(String assembly) {
    return WeftProcess.command(
        grid.variables, "connect", "host:talk", "--wait=80s", "--assembly", assembly, "--verbose");
  }

  @ParameterizedTest
  @CsvSource({"shm, true", "tls/tcp, false"})
  void aReplyCrossesAfterAHalfClose(String assembly, boolean connectorAsks) throws Exception {
    try (WeftProcess listener = new WeftProcess(listen());
        WeftProcess connector = new WeftProcess(connect(assembly))) {
      WeftProcess asker = connectorAsks ? connector : listener;
      WeftProcess replier = connectorAsks ? listener : connector;
      asker.type("question").endInput();
      replier.awaitOutputEnd();
      assertEquals("question", replier.out());
      replier.type("answer").endInput();
      assertEquals("answer", asker.assertExit(0).out());
      replier.assertExit(0);
      assertHas(connector.err(), "over " + assembly);
    }
  }

  @Test
  void largeStreamsCrossBothWaysAtOnce() throws Exception {
    byte[] bytes = new byte[8 << 20];
    new Random(1).nextBytes(bytes);
    File file = Files.write(folder.resolve("data"), bytes).toFile();
    try (WeftProcess listener = new WeftProcess(listen().redirectInput(file));
        WeftProcess connector = new WeftProcess(connect("tcp").redirectInput(file))) {
      assertArrayEquals(bytes, connector.assertExit(0).outBytes());
      assertArrayEquals(bytes, listener.assertExit(0).outBytes());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT", "HUP", "KILL"})
  void aPeerThatIsStoppedIsAnErrorAndLeavesNoFolder(String signal) throws Exception {
    ProcessBuilder connect = connect("shm");
    connect.command().add(1, "-Djava.io.tmpdir=" + folder);
    try (WeftProcess listener = new WeftProcess(listen());
        WeftProcess connector = new WeftProcess(WeftProcess.interruptible(connect))) {
      listener.endInput();
      connector.type("the first half");
      listener.awaitOut("the first half");
      connector.signal(signal);
      assertHas(listener.assertExit(1).err(), "broke");
      connector.awaitExit();
      assertArrayEquals(new String[0], folder.toFile().list());
    }
  }

  @Test
  void aTerminalThatStaysSilentDoesNotKeepEitherEndAlive() throws Exception {
    try (WeftProcess listener = new WeftProcess(onTerminal(listen()));
        WeftProcess connector = new WeftProcess(connect("shm"))) {
      connector.type("all there is").endInput().assertExit(0);
      assertHas(listener.assertExit(0).out(), "all there is");
    }
  }

  @Test
  void aTerminalIsToldWhatALongWaitIsFor() throws Exception {
    ProcessBuilder early = WeftProcess.command(grid.variables, "connect", "late:x", "--wait=1m");
    try (WeftProcess connector = new WeftProcess(onTerminal(early))) {
      connector.awaitOut("waiting up to 60 s: cannot connect to late.lyon:x: no node");
      try (WeftProcess late = grid.start("listen", "x", "--name=late")) {
        late.type("at last").endInput();
        assertHas(connector.assertExit(0).out(), "at last");
      }
    }
  }

  private static ProcessBuilder onTerminal(ProcessBuilder command) {
    String line =
        command.command().stream()
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(Collectors.joining(" ", "exec ", ""));
    command.command(List.of("script", "--quiet", "--return", "--command", line, "/dev/null"));
    command.environment().putAll(Map.of("SHELL", "/bin/sh", "TERM", "xterm"));
    return command;
  }

  @Test
  void anIdlePipeDoesNotOutliveAPeerThatHasLeft() throws Exception {
    try (WeftProcess server =
            new WeftProcess(WeftProcess.java(grid.variables, Greeter.class.getName()));
        WeftProcess connector = new WeftProcess(connect("tls/tcp"))) {
      assertEquals("hello", connector.assertExit(0).out());
      server.assertExit(0);
    }
  }

  @Test
  void aPathThatBreaksAfterThePeersHalfCloseFailsBothEnds() throws Exception {
    try (WeftProcess listener = new WeftProcess(listen());
        WeftProcess connector = new WeftProcess(connect("tls/relay"))) {
      listener.endInput();
      connector.awaitErr("watching host.lyon");
      grid.rendezvous.close();
      assertHas(connector.assertExit(1).err(), "broke");
      listener.assertExit(1);
    }
  }

  @Test
  void outputThatCannotBeWrittenFailsBothEnds() throws Exception {
    try (WeftProcess listener = new WeftProcess(listen().redirectOutput(new File("/dev/full")));
        WeftProcess connector = new WeftProcess(connect("shm"))) {
      connector.type("precious").endInput();
      assertHas(listener.assertExit(1).err(), "cannot write to standard output");
      connector.assertExit(1);
    }
  }

  @ParameterizedTest
  @CsvSource({"tls/tcp, true", "shm, false"})
  void aFullDiskFailsTheSenderAlthoughTheReceiverHasEndedItsOwnStream(
      String assembly, boolean connectorSends) throws Exception {
    ProcessBuilder sending = connectorSends ? connect(assembly) : listen();
    ProcessBuilder receiving = connectorSends ? listen() : connect(assembly);
    try (WeftProcess receiver = new WeftProcess(receiving.redirectOutput(new File("/dev/full")));
        WeftProcess sender = new WeftProcess(sending)) {
      receiver.endInput();
      sender.awaitOutputEnd();
      sender.type("precious").endInput();
      assertHas(receiver.assertExit(1).err(), "cannot write to standard output");
      sender.assertExit(1);
    }
  }

  @ParameterizedTest
  @CsvSource({"/dev/full, 1", "/dev/null, 0"})
  void receiptsWorkWhereOnlyTheServiceMayUseTheForcedStack(File output, int status)
      throws Exception {
    Path rules =
        Files.writeString(
            folder.resolve("site.xml"),
            "<site version='1'><rule service='talk' use='tcp auto'/></site>");
    ProcessBuilder listen = listen().redirectOutput(output);
    listen.environment().put("WEFT_SITE_FILE", rules.toString());
    listen.environment().remove(NodeConfig.PLAIN_ON_HOST);
    try (WeftProcess receiver = new WeftProcess(listen);
        WeftProcess sender = new WeftProcess(connect("tcp"))) {
      receiver.endInput();
      sender.awaitOutputEnd();
      sender.type("precious").endInput().assertExit(status);
      receiver.assertExit(status);
      assertFalse(sender.err().contains("gives no receipt"), sender.err());
    }
  }

  @Test
  void aLastLineThatThePeerNeverGetsIsAFailure() throws Exception {
    try (WeftProcess listener = new WeftProcess(listen());
        WeftProcess connector = new WeftProcess(connect("tls/relay"))) {
      listener.endInput();
      connector.type("first\n").awaitErr("watching host.lyon");
      listener.awaitOut("first\n");
      listener.signal("STOP");
      connector.type("last\n").endInput().awaitErr("waiting for host.lyon to confirm");
      grid.rendezvous.close();
      assertHas(connector.assertExit(1).err(), "broke");
    }
  }

  @Test
  void aPeerWithoutReceiptsThatClosesAtOnceIsNoFailure() throws Exception {
    try (WeftProcess server =
            new WeftProcess(WeftProcess.java(grid.variables, Greeter.class.getName()));
        WeftProcess connector = new WeftProcess(connect("tls/tcp"))) {
      assertEquals("hello", connector.endInput().assertExit(0).out());
      server.assertExit(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"listen weft.x", "expose weft.x 1"})
  void aReservedServiceIsWrongUsage(String line) throws Exception {
    assertHas(grid.run(2, line.split(" ")).err(), "\"weft.\" are reserved");
  }

  /** Says hello, closes and leaves. */
  static final class Greeter {
    private Greeter() {}

    public static void main(String[] args) throws Exception {
      try (Node node = Weft.builder().name("host").join();
          Listener listener = node.listen("talk");
          Connection connection = listener.accept()) {
        connection.outputStream().write("hello".getBytes(UTF_8));
      }
    }
  }
}
