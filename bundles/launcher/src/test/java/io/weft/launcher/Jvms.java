package io.weft.launcher;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Commands for JVMs that run a class of these tests, on loopback. */
final class Jvms {
  private Jvms() {}

  static ProcessBuilder command(
      Path temporaryFolder, List<String> options, Class<?> main, List<String> args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(options);
    command.add("-Djava.io.tmpdir=" + temporaryFolder);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(args);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(variable -> variable.startsWith("WEFT_"));
    builder.environment().put("WEFT_INTERFACES", "lo");
    return builder;
  }
}
