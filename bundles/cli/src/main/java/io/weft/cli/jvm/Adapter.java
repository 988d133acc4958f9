package io.weft.cli.jvm;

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
public record Adapter(List<String> artifacts, List<String> javaOptions) {
  public static final Adapter RMI =
      new Adapter(List.of(), List.of("-javaagent:" + Library.location(RmiAgent.class)));

  public static final Adapter CORBA =
      new Adapter(
          List.of(
              "weft-corba",
              "jacorb",
              "jacorb-omgapi",
              "jacorb-idl-compiler",
              "java_cup",
              "jboss-rmi-api_1.0_spec",
              "slf4j-api",
              "slf4j-jdk14"),
          List.of("-Djacorb.transport.factories=io.weft.corba.GridTransport"));

  static final List<Adapter> ALL = List.of(RMI, CORBA);

  /** Tells whether a file is the jar of one of the artifacts, in any version. */
  boolean owns(Path file) {
    String name = String.valueOf(file.getFileName());
    return artifacts.stream().anyMatch(id -> name.matches(Pattern.quote(id) + "-\\d.*\\.jar"));
  }
}
