package io.weft.cli.jvm;

import io.weft.ConfigException;
import io.weft.mpi.job.RankRange;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the {@code java} command line of a user's program. */
public final class JavaCommandLine {
  private JavaCommandLine() {}

  /** Returns the options with which the launcher script fitted this JVM to the process limits. */
  public static List<String> hostFlags() {
    return ArgumentFile.split(System.getProperty("weft.hostFlags", ""));
  }

  /** Returns the command, with Weft on the class path, and tuned for MPI if {@code rank}. */
  public static List<String> build(
      List<String> javaArgs, List<MiddlewareAdapter> adapters, boolean rank)
      throws ConfigException {
    // A program written for another MPI often includes that library's package mpi.
    List<String> ahead =
        rank ? List.of(WeftClassPath.location(RankRange.class).toString()) : List.of();
    List<String> arguments =
        JavaArguments.withLibrary(
            javaArgs, System.getenv("CLASSPATH"), ahead, WeftClassPath.classPath(adapters));
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("--sun-misc-unsafe-memory-access=allow");
    command.addAll(hostFlags());
    if (rank) {
      command.addAll(RankFlags.defaults(arguments, System.getenv()));
    }
    adapters.forEach(adapter -> command.addAll(adapter.javaOptions()));
    command.addAll(arguments);
    return command;
  }
}
