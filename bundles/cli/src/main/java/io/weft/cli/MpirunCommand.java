package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.jvm.RankLauncher;
import io.weft.internal.poll.Spinner;
import io.weft.mpi.job.JobFailure;
import io.weft.mpi.job.JobPart;
import io.weft.mpi.job.ProcessExit;
import io.weft.mpi.job.RankRange;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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

  @Mixin JavaProgramOptions program = new JavaProgramOptions();
  @Mixin JobOptions job = new JobOptions();
  @Mixin JoinOptions options = new JoinOptions();

  @Override
  CommandLine parser() {
    return JavaProgramOptions.stopAtJavaArguments(super.parser());
  }

  @Override
  int run() throws IOException, InterruptedException {
    if (count < 1 || count > MAX_RANKS) {
      throw new ConfigException("-n must be from 1 to " + MAX_RANKS + ", not " + count);
    }
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.putAll(options.variables());
    variables.putAll(job.variables());
    RankRange ranks = RankRange.ofPart(variables, count);
    // Other launchers want the word java here.
    if (program.javaArgs.size() > 1 && program.javaArgs.getFirst().equals("java")) {
      program.javaArgs.removeFirst();
    }
    List<String> command = program.commandLine(/* rank= */ true);

    // The ranks need the CPU, so this process does not busy-wait.
    System.getProperties().putIfAbsent(Spinner.PROPERTY, "false");
    JobPart part = JobPart.open(ranks, variables);
    Optional<JobFailure> failure = new RankLauncher(part, ranks, command).run();
    if (failure.isPresent()) {
      // Closing the node at exit could wait a long time for a part of the job that has died.
      ProcessExit.haltAfterHooks(failure.get().status());
      return failure.get().status();
    }
    part.close();
    return DONE;
  }
}
