package io.weft.it;

import static io.weft.it.DoctorTest.assertFinds;
import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.text.Text;
import io.weft.sites.SmallJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs tests again on older and newer versions of what Weft uses than Debian's. */
@ReleaseCheck
@Timeout(1200)
class VersionMatrixTest {
  private static final Path JDK = Path.of(System.getProperty("java.home"));

  @TempDir Path folder;

  private static String libraries(String name) {
    return CondaEnvironment.prefix(name).resolve("lib").toString();
  }

  @Test
  void glibc228() throws Exception {
    Path jdk = jdkOn(CondaEnvironment.prefix("sysroot_linux-64"));
    // Debian's builds of these need Debian's glibc.
    var variables = Map.of("LD_LIBRARY_PATH", libraries("libfabric") + ":" + libraries("ucx"));

    for (String stack : List.of("ofi:via=tcp", "ucx:via=tcp")) {
      WeftProcess doctor = doctor(jdk, variables, variables, stack).assertExit(0);
      assertFinds(doctor, "local libraries", "note", "glibc 2.28");
    }
    run(jdk, variables, "NativeLibrariesTest", "DoctorTest", "ExecCommandTest", "SendReceiveTest");
  }

  @Test
  void libfabric() throws Exception {
    var variables = Map.of("LD_LIBRARY_PATH", libraries("libfabric"));

    WeftProcess doctor = doctor(JDK, variables, variables, "ofi:via=tcp").assertExit(0);
    assertFinds(doctor, "local libraries", "note", "libfabric 2.");
    run(JDK, variables, "fabrics.OfiTcpContractTest", "fabrics.LibrariesTest");
  }

  @Test
  void ucx() throws Exception {
    var variables = Map.of("LD_LIBRARY_PATH", libraries("ucx"));

    WeftProcess doctor = doctor(JDK, variables, variables, "ucx:via=tcp").assertExit(0);
    assertTrue(doctor.out().matches("(?s).*local libraries[^\n]*UCX 1\\.[2-9]\\d.*"), doctor::out);
    run(
        JDK,
        variables,
        "fabrics.UcxTcpContractTest",
        "fabrics.UcxShmContractTest",
        "fabrics.LibrariesTest");
  }

  /** The libraries do not promise to understand other releases, so failing to connect is fine. */
  @ParameterizedTest
  @CsvSource({"libfabric, ofi:via=tcp", "ucx, ucx:via=tcp"})
  void besideDebians(String library, String stack) throws Exception {
    WeftProcess doctor =
        doctor(JDK, Map.of("LD_LIBRARY_PATH", libraries(library)), Map.of(), stack);

    assertTrue(
        doctor.out().matches("(?s).*(arrived intact; latency|no assembly can reach).*"),
        doctor::out);
    assertFinds(doctor, "peer libraries", "note", "glibc");
  }

  @Test
  void openssh() throws Exception {
    Path bin = CondaEnvironment.prefix("openssh").resolve("bin");
    Files.createDirectories(Path.of("/var/empty")); // Its empty root folder before a login.
    var variables =
        Map.of(
            "PATH", bin + ":" + System.getenv("PATH"),
            "JAVA_TOOL_OPTIONS", "-Dweft.test.sshd=" + bin.resolve("sshd"));

    try (var ssh = new WeftProcess(WeftProcess.program(variables, List.of("env", "ssh", "-V")))) {
      assertHas(ssh.assertExit(0).err(), "OpenSSH_10.");
    }
    run(
        JDK,
        variables,
        "channels.SshPathsTest",
        "channels.SshErrorsTest",
        "channels.SshProcessesTest",
        "channels.SshSharingTest");
  }

  /** Runs and prints {@code weft doctor --fabric}, against a node with its own variables. */
  private static WeftProcess doctor(
      Path jdk, Map<String, String> own, Map<String, String> peers, String stack) throws Exception {
    String[] args = {"doctor", "--fabric", "b", "--assembly", stack, "--time", "100ms", "--json"};
    try (CommandGrid grid = new CommandGrid();
        WeftProcess _ = weft(jdk, grid, peers, "node", "--name", "b").awaitReady();
        WeftProcess doctor = weft(jdk, grid, own, args)) {
      doctor.awaitExit();
      doctor
          .out()
          .lines()
          .filter(line -> line.matches(".*\"(fabric .*|\\w+ libraries)\".*"))
          .forEach(System.out::println);
      return doctor;
    }
  }

  private static WeftProcess weft(
      Path jdk, CommandGrid grid, Map<String, String> variables, String... args) throws Exception {
    Map<String, String> all = new HashMap<>(grid.variables);
    all.putAll(variables);
    ProcessBuilder command = WeftProcess.command(all, args);
    command.command().set(0, jdk.resolve("bin/java").toString());
    return new WeftProcess(command);
  }

  /** Runs classes of this package, or below it. */
  private void run(Path jdk, Map<String, String> variables, String... classes) throws Exception {
    String[] names = Stream.of(classes).map("io.weft.it."::concat).toArray(String[]::new);
    var suite = new ProcessBuilder(SmallJvm.command(Suite.class.getName(), names));
    suite.command().set(0, jdk.resolve("bin/java").toString());
    suite.command().add(1, "-Dweft.checkout=" + System.getProperty("weft.checkout"));
    suite.command().add(1, "-Djunit.jupiter.execution.timeout.default=300s");
    suite.environment().putAll(variables);
    Path log = folder.resolve("suite.log");
    int status = suite.redirectErrorStream(true).redirectOutput(log.toFile()).start().waitFor();

    String output = Files.readString(log);
    assertEquals(0, status, output);
    for (String name : names) {
      assertHas(output, Suite.PASSED + name.replaceFirst(".*\\.", "/") + "/");
    }
  }

  /**
   * Returns a JDK of links whose {@code java} runs on a sysroot's C library, while other programs
   * keep the host's. Java finds its home by the running program and by the JVM, so those two are
   * copies.
   */
  private Path jdkOn(Path sysroot) throws Exception {
    Path jdk = folder.resolve("jdk");
    Path lib = sysroot.resolve("x86_64-conda-linux-gnu/sysroot/lib64");
    var link = new ProcessBuilder("cp", "-rs", JDK.toRealPath().toString(), jdk.toString());
    assertEquals(0, link.inheritIO().start().waitFor());
    Files.delete(jdk.resolve("lib/server/libjvm.so"));
    Files.copy(JDK.resolve("lib/server/libjvm.so"), jdk.resolve("lib/server/libjvm.so"));
    Path loader = Files.copy(lib.resolve("ld-linux-x86-64.so.2"), jdk.resolve("bin/loader"));
    Path java = jdk.resolve("bin/java");
    Path launcher = Files.move(java, jdk.resolve("bin/launcher"));
    Files.writeString(
        java,
        "#!/bin/sh\nexec %s --library-path %s${LD_LIBRARY_PATH:+\":$LD_LIBRARY_PATH\"} %s \"$@\"\n"
            .formatted(
                Text.shellWord("" + loader),
                Text.shellWord("" + lib),
                Text.shellWord("" + launcher)));
    assertTrue(java.toFile().setExecutable(true, false));
    return jdk;
  }
}
