package io.weft.cli;

import io.weft.cli.jvm.JavaCommandLine;
import io.weft.cli.shell.Posix;
import io.weft.mpi.job.RankRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Run a Java program with Weft on its class path.",
      "Weft's own options come first. Weft.join() gets them as environment variables."
    },
    footer = {
      "  weft java Hello.java",
      "  weft java --rmi --name bank -jar bank.jar",
      "  weft java --name solver -Xmx4g -cp classes org.example.Solver",
      "  weft java --ticket lyon.ticket -jar solver.jar input.dat"
    })
final class JavaCommand extends Subcommand {
  @Parameters(
      paramLabel = "JAVA-ARGS",
      arity = "1..*",
      description = "The arguments of the java command.")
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
    List<String> command =
        JavaCommandLine.build(javaArgs, adapters.chosen(), RankRange.isTask(System.getenv()));
    if (Posix.AVAILABLE) {
      Posix.exec(command, variables);
    }
    ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
    builder.environment().putAll(variables);
    Process program = builder.start();
    Runtime.getRuntime().addShutdownHook(new Thread(program::destroy));
    return program.waitFor();
  }
}
