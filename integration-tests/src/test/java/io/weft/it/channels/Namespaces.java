package io.weft.it.channels;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.it.WeftProcess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Network namespaces with no route out, and processes that have a {@code /dev/shm} of their own.
 */
final class Namespaces implements AutoCloseable {
  private final String prefix = "weft" + ProcessHandle.current().pid() + "-";
  private final List<String> made = new ArrayList<>();

  static void assumeRoot() {
    assumeTrue("root".equals(System.getProperty("user.name")), "needs root, to make namespaces");
  }

  /** Makes a namespace, runs these {@code ip} commands in it, and returns its full name. */
  String add(String name, String... commands) throws Exception {
    run(List.of("ip", "netns", "add", prefix + name));
    made.add(prefix + name);
    ip(name, "link set lo up");
    ip(name, commands);
    return prefix + name;
  }

  void ip(String name, String... commands) throws Exception {
    for (String command : commands) {
      run(List.of(("ip -n " + prefix + name + " " + command).split(" ")));
    }
  }

  /**
   * Moves a command to a host: that namespace, its own memory, and a name that does not resolve.
   */
  ProcessBuilder onHost(String name, ProcessBuilder command) {
    command.environment().remove("WEFT_INTERFACES");
    withOwnMemory("64m", command)
        .command()
        .addAll(0, List.of("ip", "netns", "exec", prefix + name));
    return command;
  }

  /** Gives a command an empty {@code /dev/shm} of that size. */
  static ProcessBuilder withOwnMemory(String size, ProcessBuilder command) {
    String script =
        "echo nowhere >/proc/sys/kernel/hostname && mount -t tmpfs -o size=$0 tmpfs /dev/shm && exec \"$@\"";
    command.command().addAll(0, List.of("unshare", "--mount", "--uts", "sh", "-c", script, size));
    return command;
  }

  private static void run(List<String> command) throws IOException, InterruptedException {
    try (WeftProcess process = new WeftProcess(new ProcessBuilder(command))) {
      process.assertExit(0);
    }
  }

  @Override
  public void close() throws IOException, InterruptedException {
    for (String name : made) {
      run(List.of("ip", "netns", "delete", name));
    }
  }
}
