package io.weft.cli;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.weft.cli.jvm.CacheableJar;
import io.weft.cli.jvm.RankCache;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.Threads;
import io.weft.mpi.training.RankTraining;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes the AOT caches of this class path: {@code Training CACHE JVM-OPTION...}. The JVM links all
 * of a cache's classes when it starts, so there are three. It fails only if the first is not made.
 *
 * <pre>
 * CACHE        for every command, from {@link TrainingRun}
 * CACHE.exec   for exec through an agent, which needs a third of those classes
 * CACHE.rank   for MPI ranks: see {@link RankCache}
 * CACHE.jar    goes first on the class path of the first two: see {@link CacheableJar}
 * </pre>
 */
final class Training {
  private static final Duration STEP_TIMEOUT = Duration.ofMinutes(2);
  private static final String EXEC = ".exec";
  private static final String RANK = ".rank";

  private final Path cache;
  private final Path folder;
  private final List<String> options;
  private final Map<String, String> variables;

  private interface Step {
    void run() throws IOException, InterruptedException;
  }

  private Training(Path cache, Path folder, List<String> options, Map<String, String> variables) {
    this.cache = cache;
    this.folder = folder;
    this.options = options;
    this.variables = variables;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("weft-training-");
    try (TrainingGrid grid = new TrainingGrid()) {
      Path cache = Path.of(args[0]).toAbsolutePath();
      Thread copy = inBackground(() -> CacheableJar.write(Path.of(cache + ".jar")));
      grid.start(folder);
      copy.join();
      new Training(cache, folder, List.of(args).subList(1, args.length), grid.variables()).train();
    } finally {
      try (Stream<Path> files = Files.walk(folder)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    }
    System.exit(Subcommand.DONE);
  }

  private void train() throws IOException, InterruptedException {
    String commands = cache + ".jar" + File.pathSeparator + System.getProperty("java.class.path");
    String ranks =
        RankCache.classPath().stream()
            .map(Path::toString)
            .collect(Collectors.joining(File.pathSeparator));
    List<Thread> others = new ArrayList<>();
    try {
      others.add(
          inBackground(
              () -> {
                // With joined options, so that the cache holds the parser too.
                run(record(commands, EXEC, Main.class), "exec", "-nT", "target", "true");
                create(commands, EXEC);
              }));
      List<String> command = record(commands, "", TrainingRun.class);
      command.add(folder.toString());
      command.addAll(record(ranks, RANK, RankTraining.class));
      run(command);
      others.add(inBackground(() -> create(ranks, RANK)));
      create(commands, "");
    } finally {
      others.forEach(Threads::join);
    }
  }

  private static Thread inBackground(Step step) {
    return Threads.startDaemon(
        "weft-training",
        () -> {
          try {
            step.run();
          } catch (IOException | InterruptedException e) {
            Terminal.error(TrainingRun.FAILURE + Terminal.explain(e));
          }
        });
  }

  /** Returns a command that leaves a recording in the folder for each of its processes. */
  private List<String> record(String classPath, String suffix, Class<?> main) {
    List<String> command = java(classPath);
    // Profiles would make the JVM compile more, and sooner, than a short command gains from.
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1", "-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTRecordTraining"));
    command.add("-XX:AOTMode=record");
    command.add("-XX:AOTConfiguration=" + folder.resolve("recording" + suffix + "-%p"));
    command.add(main.getName());
    return command;
  }

  private void create(String classPath, String suffix) throws IOException, InterruptedException {
    Path recording;
    try (DirectoryStream<Path> found =
        Files.newDirectoryStream(folder, "recording" + suffix + "-*")) {
      Iterator<Path> files = found.iterator();
      if (!files.hasNext()) {
        throw new IOException("nothing was recorded for " + cache + suffix);
      }
      recording = files.next();
    }
    Path draft = Path.of(cache + suffix + ".draft");
    try {
      run(
          java(classPath),
          "-XX:AOTMode=create",
          "-XX:AOTConfiguration=" + recording,
          "-XX:AOTCache=" + draft,
          "-XX:+UnlockDiagnosticVMOptions",
          "-XX:-AOTRecordTraining",
          "-XX:TieredStopAtLevel=1",
          // Cached adapters are machine code for this processor, and hosts can share a checkout.
          "-XX:-AOTAdapterCaching");
      Files.move(draft, Path.of(cache + suffix), ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private List<String> java(String classPath) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(options);
    command.addAll(List.of("-cp", classPath));
    return command;
  }

  private void run(List<String> command, String... more) throws IOException, InterruptedException {
    command.addAll(List.of(more));
    ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
    builder.redirectInput(ProcessBuilder.Redirect.PIPE).environment().clear();
    builder.environment().putAll(variables);
    Process process = builder.start();
    try {
      process.getOutputStream().close();
      if (!process.waitFor(STEP_TIMEOUT) || process.exitValue() != 0) {
        throw new IOException("this command did not succeed: " + String.join(" ", command));
      }
    } finally {
      process.destroyForcibly();
    }
  }
}
