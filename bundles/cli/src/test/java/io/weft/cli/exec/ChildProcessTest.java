package io.weft.cli.exec;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.shell.PosixSignal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ChildProcessTest {
  @TempDir Path folder;

  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(10);
    }
  }

  /** An orphan may stay a zombie, which {@link ProcessHandle} counts as alive. */
  static boolean runs(long pid) {
    try {
      return !Files.readString(Path.of("/proc/" + pid + "/stat")).contains(") Z ");
    } catch (IOException gone) {
      return false;
    }
  }

  private ChildProcess.Builder shell(String script) {
    return ChildProcess.command(List.of("sh", "-c", script)).folder(folder);
  }

  @ParameterizedTest
  @CsvSource({"exit 0, 0", "exit 255, 255", "kill -TERM $$, 143", "kill -KILL $$, 137"})
  void theStatusIsTheExitCodeOr128PlusTheSignal(String script, int status) throws Exception {
    assertEquals(status, shell(script).start().status().get());
  }

  @Test
  void aProgramThatCannotStartHasTheShellsStatus() throws Exception {
    Path script = Files.writeString(folder.resolve("script"), "exit $1\n");
    ChildProcess.Builder absent = ChildProcess.command(List.of("no-such-program"));
    ChildProcess.Builder present = ChildProcess.command(List.of(script.toString(), "7"));

    assertEquals(127, assertThrows(ChildProcess.StartException.class, absent::start).status());
    assertEquals(126, assertThrows(ChildProcess.StartException.class, present::start).status());
    assertTrue(script.toFile().setExecutable(true));
    assertEquals(7, present.start().status().get());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aChildHasItsFolderCleanSignalsAndNoneOfOurDescriptors(boolean recentCalls) throws Exception {
    Spawner spawner = new Spawner(Spawner.encode(List.of("/bin/sleep", "60")));
    spawner.folder = folder;
    spawner.group = ChildProcess.Group.NEW_SESSION;
    spawner.recentCalls = recentCalls;
    SystemCalls.PipeEnds ends = SystemCalls.pipe();
    spawner.kept = List.of(ends.write());
    long previous = SystemCalls.attempt("signal", PosixSignal.USR1.number(), 1).value();
    ChildProcess child = ChildProcess.start(spawner, /* retained= */ false);
    try {
      Path proc = Path.of("/proc/" + child.pid());
      await(() -> Files.readString(proc.resolve("stat")).contains("(sleep) S"));
      String status = Files.readString(proc.resolve("status"));

      assertEquals(
          Set.of("0", "1", "2", "" + ends.write()), Set.of(proc.resolve("fd").toFile().list()));
      assertEquals(folder.toRealPath(), proc.resolve("cwd").toRealPath());
      assertTrue(status.matches("(?s).*SigBlk:\t0+\nSigIgn:\t0+\n.*"), status);
      assertEquals(child.pid(), SystemCalls.unchecked("getsid", child.pid()));
    } finally {
      SystemCalls.attempt("signal", PosixSignal.USR1.number(), previous);
      child.terminate(PosixSignal.KILL, Duration.ofSeconds(10));
      SystemCalls.close(ends.read());
      SystemCalls.close(ends.write());
    }
  }

  @Test
  void argumentsAndVariablesAreBytes() throws Exception {
    List<byte[]> words =
        new ArrayList<>(Spawner.encode(List.of("sh", "-c", "printf %s \"$0$V\" >out")));
    words.add(new byte[] {(byte) 0xff, ' '});
    ChildEnvironment environment = ChildEnvironment.of(List.of(new byte[] {'V', '=', (byte) 0xfe}));

    ChildProcess.commandBytes(words).environment(environment).folder(folder).start().status().get();

    assertArrayEquals(
        new byte[] {(byte) 0xff, ' ', (byte) 0xfe}, Files.readAllBytes(folder.resolve("out")));
  }

  @Test
  void terminatingKillsDescendantsThatIgnoreTheSignalOrHaveLeftTheSession() throws Exception {
    ChildProcess child =
        shell("trap '' TERM; setsid sleep 60 & echo $! >new; mv new pid; wait").start();
    await(() -> Files.exists(folder.resolve("pid")));
    long grandchild = Long.parseLong(Files.readString(folder.resolve("pid")).strip());

    child.terminate(PosixSignal.TERM, Duration.ofMillis(100));

    assertEquals(137, child.status().getNow(null));
    await(() -> !runs(grandchild));
  }
}
