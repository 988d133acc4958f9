package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertJson;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
  @TempDir Path temporary;

  private WeftProcess start(String... args) throws IOException {
    Map<String, String> unusable =
        Map.of("WEFT_TICKET", "absent", "WEFT_ASSEMBLY", "absent", "WEFT_WAIT", "absent");
    ProcessBuilder builder = WeftProcess.command(unusable, args);
    builder.command().add(1, "-Djava.io.tmpdir=" + temporary);
    return new WeftProcess(WeftProcess.interruptible(builder));
  }

  private List<Path> leftovers() throws IOException {
    try (Stream<Path> files = Files.list(temporary)) {
      return files.toList();
    }
  }

  private static List<ProcessHandle> childrenDuringTransfer(WeftProcess demo) throws Exception {
    demo.awaitErr("4\\. Transfer");
    List<ProcessHandle> children = demo.process().children().toList();
    assertEquals(2, children.size());
    return children;
  }

  @Test
  void theFileCrossesEveryStackAndNothingStaysBehind(@TempDir Path home) throws Exception {
    byte[] bytes = new byte[300_000];
    new Random(1).nextBytes(bytes);
    Path file = Files.write(home.resolve("my data.bin"), bytes);
    String sum = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    try (WeftProcess demo = start("demo", file.toString(), "--json")) {
      List<ProcessHandle> children = childrenDuringTransfer(demo);
      String row = "{'assembly':'%s','ok':true,'latency_us':#,'throughput_mb_s':#,'sha256':'%s'}";
      assertJson(
          Stream.of("shm", "tcp", "tls/tcp", "lz4/tls/tcp", "tls/relay")
              .map(assembly -> row.replaceFirst("%s", assembly).replace("%s", sum))
              .collect(Collectors.joining("\n")),
          demo.assertExit(0).out());
      assertHas(demo.err(), "1. Bootstrap", "2. Control", "3. Data", "routed for this: 0");
      assertLacks(demo.err(), "warning");
      assertFalse(children.stream().anyMatch(ProcessHandle::isAlive));
      assertEquals(List.of(), leftovers());
    }
  }

  @Test
  void ctrlCLeavesNoProcessAndNoFile() throws Exception {
    try (WeftProcess demo = start("demo")) {
      List<ProcessHandle> children = childrenDuringTransfer(demo);
      demo.signal("INT");
      demo.assertExit(128 + 2);
      assertFalse(children.stream().anyMatch(ProcessHandle::isAlive));
      assertEquals(List.of(), leftovers());
      assertLacks(demo.err(), "failed");
    }
  }

  @Test
  void theChildrenOfAKilledDemoCleanUpAndEnd() throws Exception {
    try (WeftProcess demo = start("demo")) {
      List<ProcessHandle> children = childrenDuringTransfer(demo);
      try {
        demo.signal("KILL");
        for (ProcessHandle child : children) {
          // An orphan that has ended counts as alive until it is reaped, but has no command.
          while (child.info().command().isPresent()) {
            Thread.sleep(20);
          }
        }
        assertEquals(List.of(), leftovers().stream().filter(DemoTest::isTheDemos).toList());
      } finally {
        children.forEach(ProcessHandle::destroyForcibly);
      }
    }
  }

  @Test
  void aStackThatFailsIsShownAndFailsTheDemo() throws Exception {
    try (WeftProcess demo = start("demo")) {
      long bob = Long.parseLong(demo.awaitErr("bob.demo +process ([0-9]+),").group(1));
      childrenDuringTransfer(demo).stream()
          .filter(child -> child.pid() == bob)
          .forEach(ProcessHandle::destroyForcibly);
      assertHas(demo.assertExit(1).out(), "ASSEMBLY", "CHECKSUM", "FAILED");
      assertEquals(List.of(), leftovers());
    }
  }

  /** The cache of a killed framework is for the next one to sweep. */
  private static boolean isTheDemos(Path path) {
    return !path.getFileName().toString().startsWith("weft-felix-");
  }
}
