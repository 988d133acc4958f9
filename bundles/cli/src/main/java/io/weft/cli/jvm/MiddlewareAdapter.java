package io.weft.cli.jvm;

import io.weft.sockets.RmiAgent;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The jars and JVM options that make an unmodified program's RMI or CORBA run over Weft.
 *
 * @param artifacts the Maven artifacts that a program sees only if it asks for this adapter
 * @param javaOptions what turns it on. The user's own options come later, and win.
 */
public record MiddlewareAdapter(List<String> artifacts, List<String> javaOptions) {
  public static final MiddlewareAdapter RMI =
      new MiddlewareAdapter(
          List.of(), List.of("-javaagent:" + WeftClassPath.location(RmiAgent.class)));

  public static final MiddlewareAdapter CORBA =
      new MiddlewareAdapter(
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

  static final List<MiddlewareAdapter> ALL = List.of(RMI, CORBA);

  /** Tells whether a file is the jar of one of the artifacts, in any version. */
  boolean owns(Path file) {
    String name = String.valueOf(file.getFileName());
    return artifacts.stream().anyMatch(id -> name.matches(Pattern.quote(id) + "-\\d.*\\.jar"));
  }
}
