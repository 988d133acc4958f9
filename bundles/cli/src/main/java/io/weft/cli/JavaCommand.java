package io.weft.cli;

import io.weft.ConfigException;
import io.weft.mpi.job.Share;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "java",
    description = {
      "Run a Java program with Weft on its class path.",
      "Weft's own options come first, and reach Weft.join() as variables."
    },
    footer = {
      "  weft java Hello.java",
      "  weft java --rmi --name bank -jar bank.jar",
      "  weft java --name solver -Xmx4g -cp classes org.example.Solver",
      "  weft java --ticket lyon.ticket -jar solver.jar input.dat"
    })
final class JavaCommand extends Subcommand {
  @Parameters(paramLabel = "JAVA-ARGS", arity = "1..*", description = "As for java.")
  List<String> javaArgs = new ArrayList<>();

  @Mixin AdapterOptions adapters = new AdapterOptions();
  @Mixin JobOptions job = new JobOptions();
  @Mixin JoinOptions options = new JoinOptions();

  @Override
  CommandLine parser() {
    return stopAtJavaArguments(super.parser());
  }

  static CommandLine stopAtJavaArguments(CommandLine parser) {
    return parser
        .setStopAtPositional(true)
        .setUnmatchedOptionsArePositionalParams(true)
        .setPosixClusteredShortOptionsAllowed(false);
  }

  @Override
  int run() throws IOException, InterruptedException {
    Map<String, String> variables = options.variables();
    variables.putAll(job.variables());
    List<String> command = command(javaArgs, adapters.chosen(), Share.isSlurmTask(System.getenv()));
    if (Posix.AVAILABLE) {
      Posix.exec(command, variables);
    }
    ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
    builder.environment().putAll(variables);
    Process program = builder.start();
    Runtime.getRuntime().addShutdownHook(new Thread(program::destroy));
    return program.waitFor();
  }

  /** Returns the command of a JVM that has Weft, and that may be one of many ranks on its host. */
  static List<String> command(List<String> javaArgs, List<Adapter> adapters, boolean rank)
      throws ConfigException {
    // A program for another MPI often brings that library's package mpi along.
    List<String> ahead = rank ? List.of(Library.location(Share.class).toString()) : List.of();
    List<String> arguments =
        JavaArguments.withLibrary(
            javaArgs, System.getenv("CLASSPATH"), ahead, Library.classPath(adapters));
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("--sun-misc-unsafe-memory-access=allow");
    if (rank) {
      command.addAll(RankFlags.besides(arguments, System.getenv()));
    }
    adapters.forEach(adapter -> command.addAll(adapter.javaOptions()));
    command.addAll(arguments);
    return command;
  }
}
