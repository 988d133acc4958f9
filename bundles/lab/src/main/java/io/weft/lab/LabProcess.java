package io.weft.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.Writer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A child process with line-based input and output. Every wait has a timeout, and a failure
 * includes the end of the process's standard error.
 */
public final class LabProcess implements Closeable {
  static final Duration TIMEOUT = Duration.ofMinutes(2);

  private static final int MAX_UNREAD_LINES = 4096;
  private static final int SHOWN_LOG_CHARS = 4000;

  /** Runs shell scripts on one host of the lab, and returns their output. */
  interface Shell {
    String run(String script, String... args) throws IOException;
  }

  private final String name;
  private final Process process;
  private final ErrorCapture errors;

  /** An empty element is the end of the output. */
  private final BlockingQueue<Optional<String>> lines = new ArrayBlockingQueue<>(MAX_UNREAD_LINES);

  /** Starts a process, which errors call by that name. */
  public LabProcess(String name, ProcessBuilder builder) throws IOException {
    this.name = name;
    errors = new ErrorCapture();
    process = errors.start(builder);
    Thread.ofPlatform().daemon().name("weft-lab-read").start(this::readOutput);
  }

  public long pid() {
    return process.pid();
  }

  /** Writes a line to its standard input. */
  public void tell(String line) throws IOException {
    try {
      Writer input = process.outputWriter(UTF_8);
      input.write(line + "\n");
      input.flush();
    } catch (IOException e) {
      throw failure("has ended");
    }
  }

  /** Waits for the next line of its standard output. */
  public String readLine() throws IOException {
    Optional<String> line = nextLine();
    if (line.isEmpty()) {
      awaitExit();
      throw failure("has ended");
    }
    return line.get();
  }

  public String ask(String question) throws IOException {
    tell(question);
    return readLine();
  }

  /** Ends its input, checks that it succeeds, and returns the rest of its standard output. */
  public String finish() throws IOException {
    endInput();
    StringBuilder rest = new StringBuilder();
    for (Optional<String> line = nextLine(); line.isPresent(); line = nextLine()) {
      rest.append(line.get()).append('\n');
    }
    if (awaitExit() != 0) {
      throw failure("failed with status " + process.exitValue());
    }
    return rest.toString();
  }

  /** Returns its standard error so far, with all that it wrote before the last line read. */
  public String log() {
    return errors.text();
  }

  /** Stops it with SIGSTOP, until {@link #wake}. Its kernel still acknowledges packets. */
  public void pause() throws IOException {
    ProcessSignals.send("STOP", pid());
  }

  public void wake() throws IOException {
    ProcessSignals.send("CONT", pid());
  }

  /** Kills it and its descendants. */
  @Override
  public void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  void endInput() throws IOException {
    process.getOutputStream().close();
  }

  IOException failure(String what) {
    String all = log().strip();
    String tail = all.substring(Math.max(0, all.length() - SHOWN_LOG_CHARS));
    return new IOException(name + " " + what + (tail.isEmpty() ? "" : ": " + tail));
  }

  boolean isAlive() {
    return process.isAlive();
  }

  private Optional<String> nextLine() throws IOException {
    try {
      Optional<String> line = lines.poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      if (line == null) {
        throw failure("does not answer");
      }
      if (line.isEmpty()) {
        lines.add(line);
      }
      return line;
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  private int awaitExit() throws IOException {
    try {
      if (!process.waitFor(TIMEOUT)) {
        throw failure("does not end");
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("interrupted");
  }

  private void readOutput() {
    try {
      try (BufferedReader output = process.inputReader(UTF_8)) {
        for (String line; (line = output.readLine()) != null; ) {
          lines.put(Optional.of(line));
        }
      } catch (IOException killed) {
        // Killing a process closes its streams.
      }
      lines.put(Optional.empty());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
