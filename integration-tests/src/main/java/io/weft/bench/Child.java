package io.weft.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A process whose output goes to files, so that nothing here runs while it is measured. */
final class Child implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofSeconds(90);

  interface Condition {
    boolean holds() throws IOException;
  }

  private final String name;
  private final Process process;
  private final Path out;
  private final Path err;

  Child(String name, ProcessBuilder builder, Path folder) throws IOException {
    this.name = name;
    out = Files.createTempFile(folder, "out", "");
    err = Files.createTempFile(folder, "err", "");
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  ProcessHandle handle() {
    return process.toHandle();
  }

  /** Waits until the running process has brought something about. */
  void await(String what, Condition condition) throws IOException, InterruptedException {
    long start = System.nanoTime();
    while (!condition.holds()) {
      if (process.waitFor(Duration.ofMillis(20)) || System.nanoTime() - start > LIMIT.toNanos()) {
        throw failure("did not " + what);
      }
    }
  }

  /** Waits for the first line of output. */
  String firstLine() throws IOException, InterruptedException {
    await("get ready", () -> Files.readString(out).contains("\n"));
    return Files.readAllLines(out).getFirst();
  }

  /** Waits for a successful end, and returns the output. */
  String finish() throws IOException, InterruptedException {
    if (!process.waitFor(LIMIT)) {
      throw failure("did not end within " + LIMIT.toSeconds() + " s");
    }
    if (process.exitValue() != 0) {
      throw failure("ended with status " + process.exitValue());
    }
    return Files.readString(out);
  }

  IOException failure(String what) throws IOException {
    return new IOException(
        name + " " + what + "\n" + Files.readString(out) + Files.readString(err));
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
