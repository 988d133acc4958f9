package io.weft.it.mpi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.it.WeftProcess;
import io.weft.spi.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** The conjugate-gradient example, and the arguments that start ranks cheaply. */
final class Example {
  static final int SIDE = 24;
  static final String ANSWER = "verified: .*\n";

  private Example() {}

  /** Returns the folder of its classes. */
  static String compile(Path folder) {
    Path source =
        Path.of(System.getProperty("weft.checkout"), "examples/mpi/ConjugateGradient.java");
    String[] args = {
      "-Xlint:all,-path",
      "-Werror",
      "-proc:none",
      "-cp",
      System.getProperty("java.class.path"),
      "-d",
      folder.toString(),
      source.toString()
    };
    assertEquals(
        0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, args));
    return folder.toString();
  }

  /** Returns the arguments of a {@code weft mpirun} that runs {@link Steps}. */
  static String[] mpirun(String options, String steps, String... javaOptions) {
    List<String> args = new ArrayList<>(List.of(("mpirun " + options).split(" ", -1)));
    args.add("-XX:TieredStopAtLevel=1");
    args.addAll(List.of(javaOptions));
    args.add(Steps.class.getName());
    args.addAll(List.of(steps.split(" ", -1)));
    return args.toArray(String[]::new);
  }

  /** Waits for the step {@code pid} or {@code child}. */
  static ProcessHandle process(WeftProcess part, String who) throws InterruptedException {
    return ProcessHandle.of(Long.parseLong(part.awaitOut("pid " + who + " (\\d+)\n").group(1)))
        .orElseThrow();
  }

  /** Waits for a process's end. An orphan stays a zombie where nothing reaps it. */
  static void awaitGone(ProcessHandle process) throws InterruptedException {
    Deadline deadline = Deadline.after(Duration.ofMinutes(1));
    while (process.isAlive() && process.info().command().isPresent()) {
      assertFalse(deadline.expired(), () -> process.info() + " was left behind");
      Thread.sleep(20);
    }
  }
}
