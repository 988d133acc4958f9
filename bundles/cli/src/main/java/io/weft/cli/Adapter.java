package io.weft.cli;

import io.weft.sockets.RmiAgent;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What puts some middleware of an unmodified program on the grid.
 *
 * @param artifacts the Maven artifacts that a program sees only if it asks for this adapter
 * @param javaOptions what turns it on. The user's own options come later, and win.
 */
record Adapter(List<String> artifacts, List<String> javaOptions) {
  static final Adapter RMI =
      new Adapter(List.of(), List.of("-javaagent:" + Library.location(RmiAgent.class)));

  static final List<Adapter> ALL = List.of(RMI);

  /** Tells whether a file is the jar of one of the artifacts, in any version. */
  boolean owns(Path file) {
    String name = String.valueOf(file.getFileName());
    return artifacts.stream().anyMatch(id -> name.matches(Pattern.quote(id) + "-\\d.*\\.jar"));
  }
}
