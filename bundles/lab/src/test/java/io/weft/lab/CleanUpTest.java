package io.weft.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "user.name", matches = "root", disabledReason = "needs root")
@Tag("system")
class CleanUpTest {
  @TempDir Path temporary;

  /** Owns a lab until it reads a line, and prints the pid of a daemon that it left in it. */
  static final class Owner {
    public static void main(String[] args) throws IOException {
      try (Lab lab = Lab.open(Duration.ofMillis(1))) {
        LabHost host = lab.site("lyon", SiteKind.SOCKS_ONLY).host("a");
        System.out.print(host.shell("setsid sleep 600 >/dev/null 2>&1 & echo $!"));
        System.in.read();
      }
    }
  }

  private LabProcess startOwner(List<ProcessHandle> processes) throws IOException {
    List<String> command = Tools.java(Owner.class);
    command.add(1, "-Djava.io.tmpdir=" + temporary);
    LabProcess owner = new LabProcess("the owner", new ProcessBuilder(command));
    processes.add(ProcessHandle.of(Long.parseLong(owner.readLine())).orElseThrow());
    ProcessHandle.of(owner.pid()).orElseThrow().descendants().forEach(processes::add);
    assertTrue(processes.size() > 6, processes::toString);
    assertEquals(1, temporary.toFile().list().length);
    return owner;
  }

  /** An orphan that has ended counts as alive until it is reaped, but has no command. */
  private static boolean anyRuns(List<ProcessHandle> processes) {
    return processes.stream().anyMatch(process -> process.info().command().isPresent());
  }

  @Test
  void closingLeavesNoProcessAndNoFile() throws IOException {
    List<ProcessHandle> processes = new ArrayList<>();
    startOwner(processes).finish();
    assertTrue(!anyRuns(processes));
    assertEquals(List.of(), List.of(temporary.toFile().list()));
  }

  @Test
  void soDoesKillingTheOwner() throws Exception {
    List<ProcessHandle> processes = new ArrayList<>();
    ProcessHandle.of(startOwner(processes).pid()).orElseThrow().destroyForcibly();
    while (anyRuns(processes)) {
      Thread.sleep(20);
    }
    assertEquals(List.of(), List.of(temporary.toFile().list()));
  }
}
