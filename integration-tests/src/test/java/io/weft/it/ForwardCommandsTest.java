package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What only whole processes show of {@code expose} and {@code forward}: output, signals, files. */
class ForwardCommandsTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  @AutoClose private final CommandGrid grid = new CommandGrid();
  @AutoClose private final ServerSocket program = new ServerSocket(0, 10, LOOPBACK);

  ForwardCommandsTest() throws IOException {}

  @ParameterizedTest
  @CsvSource({"expose, TERM", "forward, TERM", "forward, KILL"})
  void aProcessThatIsStoppedResetsBothPrograms(String victim, String signal) throws Exception {
    String address = "localhost:" + program.getLocalPort();
    try (WeftProcess expose = grid.start("expose", "talk", address, "--name=far").awaitReady();
        WeftProcess forward = grid.start("forward", "0", "far:talk")) {
      int port = Integer.parseInt(forward.awaitOut("^(\\d+)\n").group(1));
      assertHas(forward.awaitReady().err(), "is ready on 127.0.0.1:" + port);
      assertFalse(forward.err().contains("warning"), forward::toString);
      try (Socket caller = new Socket(LOOPBACK, port);
          Socket served = program.accept()) {
        served.getOutputStream().write('x');
        assertEquals('x', caller.getInputStream().read());
        (victim.equals("expose") ? expose : forward).signal(signal);
        assertThrows(SocketException.class, caller.getInputStream()::read);
        assertThrows(SocketException.class, served.getInputStream()::read);
      }
    }
  }

  @Test
  void aUnixSocketIsMadePrivateAndGoesAtTheExit(@TempDir Path folder) throws Exception {
    Path path = folder.resolve("s");
    ProcessBuilder lax = WeftProcess.command(grid.variables, "forward", "unix:" + path, "far:talk");
    lax.command().addAll(0, List.of("sh", "-c", "umask 0; exec \"$@\"", "sh"));
    try (WeftProcess forward = new WeftProcess(lax).awaitReady()) {
      assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
      SocketChannel.open(UnixDomainSocketAddress.of(path)).close();
      forward.awaitErr("cannot connect to far.lyon:talk");
      forward.signal("TERM");
      forward.awaitExit();
      assertFalse(Files.exists(path));
    }
  }

  @Test
  void connectSaysWhyAnExposedProgramWasNotReached(@TempDir Path folder) throws Exception {
    String absent = "unix:" + folder.resolve("absent");
    try (WeftProcess _ = grid.start("expose", "talk", absent, "--name=far", "--wait=1s")) {
      assertHas(
          grid.run(1, "connect", "far:talk", "--wait=80s").err(),
          "far.lyon:talk says: cannot connect to the exposed program: No such file");
    }
  }

  @Test
  void aPortInUseIsReportedAtOnce() throws Exception {
    grid.rendezvous.close();
    String port = Integer.toString(program.getLocalPort());
    assertHas(grid.run(1, "proxy", port, "--wait=1h").err(), "cannot listen on 127.0.0.1:" + port);
  }
}
