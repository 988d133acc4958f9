package io.weft.cli.agent;

import io.weft.internal.ffi.Libc;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Starts the agent's process, and detaches it. Until it is ready it stays in the session of {@code
 * weft up}, so that ssh can prompt on the terminal and Ctrl-C ends both.
 */
public final class AgentProcess {
  /** No message has this line, since messages have no control characters. */
  private static final String READY = "\0ready";

  private AgentProcess() {}

  /** Returns variables in which the paths of Weft's settings are absolute. */
  public static Map<String, String> withAbsolutePaths(Map<String, String> variables) {
    return AgentSettings.resolve(variables, Path.of("").toAbsolutePath());
  }

  /**
   * Runs a main class in a JVM like this one, and passes on its messages until it detaches or ends.
   *
   * @return 0 if it has detached, and otherwise its exit status
   */
  public static int start(Class<?> main, List<String> args)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", absoluteClassPath(), main.getName()));
    command.addAll(args);
    // In another folder it would keep a file system from being unmounted.
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(new File("/"))
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true);
    Map<String, String> environment = builder.environment();
    withAbsolutePaths(System.getenv())
        .forEach(
            (name, value) -> {
              // The others keep their bytes, which the locale may not be able to decode.
              if (!value.equals(System.getenv(name))) {
                environment.put(name, value);
              }
            });
    environment.remove(Agent.RUN_VARIABLE);
    Process process = builder.start();
    try (BufferedReader messages = process.inputReader()) {
      for (String line; (line = messages.readLine()) != null; ) {
        if (line.equals(READY)) {
          return 0;
        }
        System.err.println(line);
      }
    }
    int status = process.waitFor();
    if (status > 2) {
      throw new IOException("the agent ended with status " + status + " before it was ready");
    }
    return status;
  }

  private static String absoluteClassPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .map(entry -> new File(entry).getAbsolutePath())
        .collect(Collectors.joining(File.pathSeparator));
  }

  /** In the started process: leaves the terminal's session, and prints to a log from now on. */
  public static void detach(OutputStream log) throws IOException {
    if ((int) Libc.function("setsid").call(0) < 0) {
      throw new IOException("the agent cannot leave the terminal's session");
    }
    PrintStream starter = System.err;
    PrintStream lines = new PrintStream(log, true, StandardCharsets.UTF_8);
    System.setOut(lines);
    System.setErr(lines);
    starter.println(READY);
  }
}
