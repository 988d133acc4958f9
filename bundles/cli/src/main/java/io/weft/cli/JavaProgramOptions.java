package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.jvm.JavaCommandLine;
import io.weft.cli.jvm.MiddlewareAdapter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The Java program that {@code java} and {@code mpirun} run, and the adapters that it gets. */
final class JavaProgramOptions {
  @Parameters(
      paramLabel = "JAVA-ARGS",
      arity = "1..*",
      description = "The arguments of the java command.")
  List<String> javaArgs = new ArrayList<>();

  @Option(
      names = "--rmi",
      order = 10,
      description = "Run the program's RMI registries, objects and callbacks over Weft.")
  boolean rmi;

  @Option(
      names = "--corba",
      order = 11,
      description = "Give the program JacORB, with references that carry node names.")
  boolean corba;

  /** Makes the parser pass on all from the first word that it does not know. */
  static CommandLine stopAtJavaArguments(CommandLine parser) {
    return parser
        .setStopAtPositional(true)
        .setUnmatchedOptionsArePositionalParams(true)
        .setPosixClusteredShortOptionsAllowed(false);
  }

  List<String> commandLine(boolean rank) throws ConfigException {
    List<MiddlewareAdapter> adapters = new ArrayList<>();
    if (rmi) {
      adapters.add(MiddlewareAdapter.RMI);
    }
    if (corba) {
      adapters.add(MiddlewareAdapter.CORBA);
    }
    return JavaCommandLine.build(javaArgs, adapters, rank);
  }
}
