package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.jvm.RankLauncher;
import io.weft.cli.shell.Posix;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.poll.Spinner;
import io.weft.internal.text.Text;
import io.weft.mpi.job.JobFailure;
import io.weft.mpi.job.JobPart;
import io.weft.mpi.job.ProcessExit;
import io.weft.mpi.job.RankRange;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Run a Java MPI program, as N processes on this machine.",
      "It needs no ticket. With one, parts that start at other sites and times join into one job,"
          + " and wait for each other as long as --wait says, or 2 minutes. For C, Fortran and Python, see weft run."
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
      order = 1,
      description = "How many ranks to start here. Required.")
  @Nullable Integer count;

  @Mixin JavaProgramOptions program = new JavaProgramOptions();
  @Mixin JobOptions job = new JobOptions();
  @Mixin JoinOptions options = new JoinOptions();

  @Override
  CommandLine parser() {
    return JavaProgramOptions.stopAtJavaArguments(super.parser());
  }

  /** Takes {@code -n N}, if what follows is surely not another option of this command. */
  @Override
  boolean takePlain(List<String> args) {
    if (args.size() < 3
        || !List.of("-n", "-np").contains(args.get(0))
        || !args.get(1).matches("[0-9]{1,4}")
        || !args.get(2).matches("[^-].*|-(cp|classpath|jar|[DX].*)")) {
      return false;
    }
    count = Integer.valueOf(args.get(1));
    return program.javaArgs.addAll(args.subList(2, args.size()));
  }

  @Override
  int run() throws IOException, InterruptedException {
    refuseNativeProgram(program.javaArgs.getFirst());
    if (count == null) {
      throw new ConfigException("give -n N, the number of ranks to start here");
    }
    if (count < 1 || count > MAX_RANKS) {
      throw new ConfigException("-n must be from 1 to " + MAX_RANKS + ", not " + count);
    }
    Threads.startDaemon("weft-head-start", Posix::adoptOrphans); // The first foreign call is slow.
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

  /** Java would take the word for a class, and each rank would report that it is missing. */
  private static void refuseNativeProgram(String word) throws ConfigException {
    if (word.matches("java|[-@].*|.*\\.(java|class|jar)") || new File(word + ".class").exists()) {
      return;
    }
    // With CLASSPATH, a plain word may well be a class.
    String folders = System.getenv("CLASSPATH") == null ? System.getenv("PATH") : null;
    if (word.matches("\\.{0,2}/.*")
        || Stream.of((".:" + Objects.toString(folders, ".")).split(":", -1))
            .map(folder -> new File(folder, word))
            .anyMatch(file -> file.isFile() && file.canExecute())) {
      throw new ConfigException(
          """
          weft mpirun is for Java programs. Start %s with its own MPI, under weft run:
            on each other host:  weft run --job NAME --serve
            on this host:        weft run --job NAME --hosts N -- mpirun %1$s\
          """
              .formatted(Text.shellWord(word)));
    }
  }
}
