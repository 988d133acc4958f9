package io.weft.sites;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Commands for the hundreds of short-lived JVMs that tests start. They share an AOT cache of this
 * JVM's jars, which takes a third off each start.
 */
public final class SmallJvm {
  /** More options, parted by white space. The tests set some, and the benchmarks none. */
  public static final String TUNING = System.getProperty("weft.smallJvm.tuning", "");

  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();
  private static final List<String> OPTIONS =
      List.of(
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UsePerfData",
          "-XX:UserThreadWaitAttemptsAtExit=0",
          "-Xms16m",
          "--enable-native-access=ALL-UNNAMED",
          "--sun-misc-unsafe-memory-access=allow");
  private static final Duration TIME_TO_TRAIN = Duration.ofMinutes(3);

  private static final List<String> JARS = entries(File::isFile);
  private static final List<String> FOLDERS = entries(File::isDirectory);

  /** Missing in the quick tests, which start few JVMs, and without jars, as in {@code mvn test}. */
  private static final Optional<Path> CACHE =
      !Boolean.getBoolean("weft.smallJvm.noCache")
              && JARS.stream().anyMatch(jar -> jar.contains("weft-cli-"))
          ? FOLDERS.stream().findFirst().map(SmallJvm::cacheBeside)
          : Optional.empty();

  private SmallJvm() {}

  /** Returns the command that runs a main class of this JVM's class path. */
  public static List<String> command(String mainClass, String... args) {
    List<String> options = new ArrayList<>();
    Stream.of(TUNING.split("\\s+")).filter(option -> !option.isEmpty()).forEach(options::add);
    List<String> classPath = new ArrayList<>(classPath());
    if (CACHE.isPresent()) {
      Path cache = CACHE.get();
      options.addAll(
          List.of("-Xlog:disable", "-XX:AOTCache=" + cache, "-Dweft.rankCache=" + cache + ".rank"));
      classPath.addFirst(cache + ".jar");
    }
    List<String> command = java(classPath, options);
    command.add(mainClass);
    command.addAll(List.of(args));
    return command;
  }

  /** Returns the class path of {@link #command}, without the cache's own jar. */
  static List<String> classPath() {
    // A cache serves a class path that begins with its jars.
    return Stream.concat(JARS.stream(), FOLDERS.stream()).toList();
  }

  /**
   * Returns the cache of commands. The other files that training makes have its name and a suffix.
   */
  public static Optional<Path> cache() {
    return CACHE;
  }

  private static List<String> entries(Predicate<File> kind) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> kind.test(new File(entry)))
        .toList();
  }

  private static List<String> java(List<String> classPath, List<String> options) {
    List<String> command = new ArrayList<>(List.of(JAVA));
    command.addAll(OPTIONS);
    command.addAll(options);
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath)));
    return command;
  }

  /** Whichever test JVM comes first makes it. */
  private static Path cacheBeside(String classes) {
    Path cache =
        Path.of(classes)
            .toAbsolutePath()
            .resolveSibling("tests-%08x.aot".formatted(JARS.hashCode()));
    long built = JARS.stream().mapToLong(name -> new File(name).lastModified()).max().orElseThrow();
    try (FileChannel lock = FileChannel.open(Path.of(cache + ".lock"), CREATE, WRITE);
        FileLock _ = lock.lock()) {
      if (cache.toFile().lastModified() < built) {
        train(cache);
      }
      return cache;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("cannot make " + cache, e);
    }
  }

  private static void train(Path cache) throws IOException, InterruptedException {
    List<String> command = java(JARS, List.of());
    command.addAll(List.of("io.weft.cli.Training", cache.toString()));
    command.addAll(OPTIONS);
    File log = new File(cache + ".log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log).start();
    if (!process.waitFor(TIME_TO_TRAIN) || process.exitValue() != 0) {
      process.destroyForcibly();
      throw new IOException("training failed; see " + log);
    }
  }
}
