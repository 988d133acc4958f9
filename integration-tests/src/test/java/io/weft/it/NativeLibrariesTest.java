package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Node;
import io.weft.NodeBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Components that bring native code, in real processes with a temporary folder of their own. */
class NativeLibrariesTest {
  @TempDir Path folder;

  private ProcessBuilder weft(CommandGrid grid, String... args) {
    ProcessBuilder command = WeftProcess.command(grid.variables, args);
    command.command().add(1, "-Djava.io.tmpdir=" + folder);
    return command;
  }

  /** Runs a command while the folder is noexec, and checks that it is left empty. */
  private String withNoexec(int status, ProcessBuilder command) throws Exception {
    String script =
        "mount --bind \"$0\" \"$0\" && mount -o remount,bind,noexec \"$0\" && exec \"$@\"";
    command.command().addAll(0, List.of("unshare", "--mount", "sh", "-c", script, "" + folder));
    try (WeftProcess process = new WeftProcess(command).assertExit(status)) {
      assertEquals(List.of(), List.of(folder.toFile().list()));
      return process.out() + process.err();
    }
  }

  @Test
  @NeedsRoot
  void aNoexecTemporaryFolderIsNamedAndTheNextStackServes(@TempDir Path other) throws Exception {
    Path site =
        Files.writeString(
            other.resolve("site.xml"), "<site><rule use='zstd/tcp deflate/tcp'/></site>");
    try (CommandGrid grid = new CommandGrid();
        Node _ = new NodeBuilder(grid.variables).name("b").interfaces("lo").join()) {
      for (String command : List.of("components", "doctor")) {
        String said = withNoexec(0, weft(grid, command));
        for (String name : List.of("zstd", "unix")) {
          String why =
              name + "(.*\n )*.*native library .* cannot be loaded .*noexec.*-Djava.io.tmpdir";
          assertTrue(Pattern.compile(why).matcher(said).find(), said);
        }
      }

      String ping = withNoexec(0, weft(grid, "ping", "b", "--verbose", "--site-file", "" + site));

      assertTrue(ping.contains("deflate/tcp") && ping.contains("zstd is unavailable"), ping);
    }
  }

  @Test
  void theyAreLoadedOnFirstUseAndLeaveNoFile() throws Exception {
    try (CommandGrid grid = new CommandGrid();
        Node a = new NodeBuilder(grid.variables).interfaces("lo").join();
        WeftProcess b = new WeftProcess(weft(grid, "node", "--name", "b")).awaitReady()) {
      Path maps = Path.of("/proc/" + b.process().pid() + "/maps");
      a.connect("b", Node.PING_SERVICE).close();
      var libraries = Map.of("zstd/shm", "libzstd-jni", "unix", "/jffi", "lz4/shm", "liblz4-java");
      for (var use : libraries.entrySet()) {
        assertFalse(Files.readString(maps).contains(use.getValue()), use::toString);
        a.connect("b", Node.PING_SERVICE, ConnectOptions.DEFAULTS.withAssembly(use.getKey()))
            .close();
        assertTrue(Files.readString(maps).contains(use.getValue()), use::toString);
      }

      assertTrue(Pattern.compile("/weft-felix-.*/jffi").matcher(Files.readString(maps)).find());

      // The next start removes Felix's folder, so this is what a killed process would leave.
      assertEquals(
          List.of(), List.of(folder.toFile().list((_, name) -> !name.startsWith("weft-felix-"))));
      b.signal("TERM");
      b.awaitExit();

      assertEquals(List.of(), List.of(folder.toFile().list()));
    }
  }
}
