package io.weft.cli;

import io.weft.cli.shell.Posix;
import io.weft.mpi.job.RankRange;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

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
  @Mixin JavaProgramOptions program = new JavaProgramOptions();
  @Mixin JobOptions job = new JobOptions();
  @Mixin JoinOptions options = new JoinOptions();

  @Override
  CommandLine parser() {
    return JavaProgramOptions.stopAtJavaArguments(super.parser());
  }

  @Override
  int run() throws IOException, InterruptedException {
    Map<String, String> variables = options.variables();
    variables.putAll(job.variables());
    List<String> command = program.commandLine(RankRange.isTask(System.getenv()));
    if (Posix.AVAILABLE) {
      Posix.exec(command, variables);
    }
    ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
    builder.environment().putAll(variables);
    Process process = builder.start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
    return process.waitFor();
  }
}
