package io.weft.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A process whose output goes to files, so that nothing here runs while it is measured. */
final class ChildProcess implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofMinutes(3);

  interface Condition {
    boolean holds() throws IOException;
  }

  private final String name;
  private final Process process;
  private final Path out;
  private final Path err;

  ChildProcess(String name, ProcessBuilder builder, Path folder) throws IOException {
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

  /** Writes an empty line to its input. */
  void prompt() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
  }

  /** Waits for the first line of output. */
  String firstLine() throws IOException, InterruptedException {
    return line(0, "get ready");
  }

  /** Waits for the line of output with that index, which is printed on doing {@code what}. */
  String line(int index, String what) throws IOException, InterruptedException {
    await(what, () -> Files.readString(out).chars().filter(c -> c == '\n').count() > index);
    return Files.readAllLines(out).get(index);
  }

  /** Waits for a successful end, and returns the output. */
  String finish() throws IOException, InterruptedException {
    return finish(LIMIT);
  }

  /** As {@link #finish()}, for a process that may take longer. */
  String finish(Duration limit) throws IOException, InterruptedException {
    if (!process.waitFor(limit)) {
      throw failure("did not end within " + limit.toSeconds() + " s");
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

  /** The process and any that it started, in case a script stays as the JVM's parent. */
  private List<ProcessHandle> family() {
    return Stream.concat(Stream.of(handle()), process.descendants()).toList();
  }

  long cpuNanos() throws IOException {
    return CpuTime.totalNanos(List.of(process.pid()));
  }

  long residentBytes() throws IOException {
    return statusBytes("VmRSS");
  }

  long peakResidentBytes() throws IOException {
    return statusBytes("VmHWM");
  }

  private long statusBytes(String field) throws IOException {
    long bytes = 0;
    for (ProcessHandle member : family()) {
      bytes += statusBytes(member.pid(), field);
    }
    return bytes;
  }

  static long statusBytes(long pid, String field) throws IOException {
    String size = CpuInfo.field("/proc/" + pid + "/status", field).orElseThrow();
    return 1024 * Long.parseLong(size.replace(" kB", ""));
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
