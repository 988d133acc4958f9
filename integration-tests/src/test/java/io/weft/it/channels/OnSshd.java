package io.weft.it.channels;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.it.WeftProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** What the tests of the {@code ssh} driver share. */
abstract class OnSshd extends OnOpenGrid {
  /** Prepares a server that ends with the test. */
  Sshd sshd(String name, String... lines) throws Exception {
    return grid.own(new Sshd(folder, name, lines));
  }

  /** Starts a command that is killed alone after the test, so that its ssh can tidy up. */
  WeftProcess start(Map<String, String> variables, String... args) throws IOException {
    WeftProcess node = grid.own(WeftProcess.start(variables, args));
    grid.own(() -> kill(node));
    return node;
  }

  /** Kills a node, and waits until what it had started has ended by itself. */
  static void kill(WeftProcess node) throws Exception {
    List<ProcessHandle> family = family(node);
    node.process().destroyForcibly();
    await("the end of " + family, () -> family.stream().noneMatch(OnSshd::running));
  }

  static Sshd withPassphrase(Sshd login) throws Exception {
    Sshd.run("ssh-keygen", "-p", "-a", "1", "-P", "", "-N", "sesame", "-f", login.key.toString());
    return login;
  }

  String rendezvousPort() {
    return Integer.toString(grid.rendezvous.address().getPort());
  }

  /**
   * Returns the variables of a node behind that server, whose prompts a shell script answers. Each
   * prompt is added to {@link #prompts}.
   */
  Map<String, String> asking(String script, String... siteFile) throws IOException {
    Path program = folder.resolve("askpass");
    Files.writeString(
        program, "#!/bin/sh\ncd '" + folder + "'\necho \"$1\" >>prompts\n" + script + "\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    Map<String, String> variables = new HashMap<>(grid.variables("a.home", siteFile));
    variables.put("SSH_ASKPASS", program.toString());
    variables.put("SSH_ASKPASS_REQUIRE", "force");
    return variables;
  }

  List<String> prompts() throws IOException {
    Path file = folder.resolve("prompts");
    return Files.exists(file) ? Files.readAllLines(file) : List.of();
  }

  /** Returns the ssh clients that use this test's configuration, whoever their parent is now. */
  List<ProcessHandle> clients() {
    String config = folder.resolve("ssh_config").toString();
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().command().orElse("").endsWith("/ssh"))
        .filter(process -> mentions(process, config))
        .toList();
  }

  /** A master replaces its command line, but its log still names the configuration. */
  private static boolean mentions(ProcessHandle process, String config) {
    try {
      Path log = Path.of("/proc/" + process.pid(), "fd", "2");
      return Files.isRegularFile(log) && Files.readString(log).contains(config);
    } catch (IOException ended) {
      return false;
    }
  }

  static List<ProcessHandle> family(WeftProcess node) {
    return node.process().descendants().toList();
  }

  /** An orphan that has ended is a zombie, which has no command, until init collects it. */
  static boolean running(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    long end = System.nanoTime() + Duration.ofSeconds(60).toNanos();
    while (!condition.call()) {
      assertFalse(System.nanoTime() > end, "still waiting for " + what);
      Thread.sleep(20);
    }
  }
}
