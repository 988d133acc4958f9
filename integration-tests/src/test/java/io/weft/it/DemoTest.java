package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertJson;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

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
    return new WeftProcess(command(args));
  }

  private ProcessBuilder command(String... args) {
    Map<String, String> unusable =
        Map.of("WEFT_TICKET", "absent", "WEFT_ASSEMBLY", "absent", "WEFT_WAIT", "absent");
    ProcessBuilder builder = WeftProcess.command(unusable, args);
    builder.command().add(1, "-Djava.io.tmpdir=" + temporary);
    return WeftProcess.interruptible(builder);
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

  /** Returns the SHA-256 of what it wrote. */
  private static String writeSample(Path file) throws Exception {
    byte[] bytes = new byte[300_000];
    new Random(1).nextBytes(bytes);
    Files.write(file, bytes);
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
  }

  @Test
  void theFileCrossesEveryStackAndNothingStaysBehind(@TempDir Path home) throws Exception {
    Path file = home.resolve("my data.bin");
    String sum = writeSample(file);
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

  @Test
  @NeedsRoot
  void withSitesTheFileCrossesTwoNatsAndNotTheRelay(@TempDir Path home) throws Exception {
    Path file = home.resolve("my data.bin");
    String sum = writeSample(file);
    try (WeftProcess demo = start("demo", "--sites", file.toString(), "--json")) {
      assertJson(
          "{'assembly':'resume/parallel/tls/splice','ok':true,'connect_ms':#,'relayed_bytes':0,'sha256':'%s','native_program':true}"
              .formatted(sum),
          demo.assertExit(0).out());
      assertHas(demo.err(), "192.168.1.10", "registered from 198.19.2.2", "tls/tcp", "chosen");
      assertHas(demo.err(), "weft run -- bash", "hello bash.home");
      assertEquals(List.of(), leftovers());
    }
  }

  @Test
  @NeedsRoot
  void withSitesCtrlCLeavesNoProcessAndNoFile() throws Exception {
    try (WeftProcess demo = start("demo", "--sites")) {
      demo.awaitErr("3\\. Crossing");
      List<ProcessHandle> children = demo.process().children().toList();
      assertTrue(children.size() > 3, children::toString);
      demo.signal("INT");
      demo.assertExit(128 + 2);
      assertFalse(children.stream().anyMatch(child -> child.info().command().isPresent()));
      assertEquals(List.of(), leftovers());
      assertLacks(demo.err(), "weft:");
    }
  }

  @Test
  @NeedsRoot
  void withSitesAMissingToolOrRightIsNamed(@TempDir Path empty) throws Exception {
    ProcessBuilder noTools = command("demo", "--sites");
    noTools.environment().put("PATH", empty.toString());
    ProcessBuilder noRight = command("demo", "--sites");
    noRight.command().addAll(0, List.of("setpriv", "--bounding-set=-sys_admin"));
    try (WeftProcess first = new WeftProcess(noTools);
        WeftProcess second = new WeftProcess(noRight)) {
      assertHas(first.assertExit(1).err(), "needs the program unshare", "package util-linux");
      assertHas(second.assertExit(1).err(), "cannot make network namespaces", "unshare -rn");
      assertEquals(List.of(), leftovers());
    }
  }

  /** The cache of a killed framework is for the next one to sweep. */
  private static boolean isTheDemos(Path path) {
    return !path.getFileName().toString().startsWith("weft-felix-");
  }
}
