package io.weft.cli.jvm;

import io.weft.ConfigException;
import io.weft.mpi.job.RankRange;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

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
    JavaArguments parsed = JavaArguments.parse(javaArgs, System.getenv("CLASSPATH"));
    List<Path> library = WeftClassPath.entries(adapters);
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("--sun-misc-unsafe-memory-access=allow");
    command.addAll(hostFlags());
    List<Path> ahead = List.of();
    if (rank) {
      String chosen = RankFlags.chosen(parsed.options(), System.getenv());
      command.addAll(RankFlags.defaults(chosen));
      // An adapter's agent is one of the options with which the JVM refuses a cache.
      boolean plain = adapters.stream().noneMatch(MiddlewareAdapter.RMI::equals);
      Optional<String> cache = plain ? RankCache.usableBy(parsed, chosen) : Optional.empty();
      cache.ifPresent(file -> command.addAll(RankCache.options(file)));
      // A program written for another MPI often includes that library's package mpi.
      ahead =
          cache.isPresent()
              ? RankCache.classPath(library)
              : List.of(WeftClassPath.location(RankRange.class));
    }
    adapters.forEach(adapter -> command.addAll(adapter.javaOptions()));
    List<Path> behind = new ArrayList<>(library);
    behind.removeAll(ahead);
    command.addAll(parsed.between(ahead, behind));
    return command;
  }
}
