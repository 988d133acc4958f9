package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.jvm.JavaCommandLine;
import io.weft.cli.jvm.RankLauncher;
import io.weft.internal.poll.Spinner;
import io.weft.mpi.job.JobFailure;
import io.weft.mpi.job.JobPart;
import io.weft.mpi.job.ProcessExit;
import io.weft.mpi.job.RankRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Run a Java MPI program, as N processes on this machine.",
      "It needs no ticket. With one, parts that start at other sites and times join into one job,"
          + " and wait for each other as long as --wait says, or 2 minutes."
    },
    footer = {
      "  weft mpirun -n 4 -cp app.jar Main",
      "  weft mpirun -n 4 --job cg --size 6 --first-rank 0 -cp app.jar Main",
      "  weft mpirun -n 2 --job cg --size 6 --first-rank 4 -cp app.jar Main"
    })
final class MpirunCommand extends Subcommand {
  private static final int MAX_RANKS = 4096;

  @Option(
      names = {"-n", "-np"},
      paramLabel = "N",
      required = true,
      order = 1,
      description = "How many ranks to start here.")
  int count;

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
    return JavaCommand.stopAtJavaArguments(super.parser());
  }

  @Override
  int run() throws IOException, InterruptedException {
    if (count < 1 || count > MAX_RANKS) {
      throw new ConfigException("-n must be from 1 to " + MAX_RANKS + ", not " + count);
    }
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.putAll(options.variables());
    variables.putAll(job.variables());
    RankRange share = RankRange.ofPart(variables, count);
    // Other launchers want the word java here.
    int first = javaArgs.size() > 1 && javaArgs.getFirst().equals("java") ? 1 : 0;
    List<String> command =
        JavaCommandLine.build(javaArgs.subList(first, javaArgs.size()), adapters.chosen(), true);

    // The ranks need the CPU, so this process does not busy-wait.
    System.getProperties().putIfAbsent(Spinner.PROPERTY, "false");
    JobPart part = JobPart.open(share, variables);
    Optional<JobFailure> failure = new RankLauncher(part, share, command).run();
    if (failure.isPresent()) {
      // Closing the node at exit could wait a long time for a part of the job that has died.
      ProcessExit.haltAfterHooks(failure.get().status());
      return failure.get().status();
    }
    part.close();
    return DONE;
  }
}
