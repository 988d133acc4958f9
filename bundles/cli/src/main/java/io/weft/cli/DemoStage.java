package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The demo's child processes and temporary folder, which go when it is closed or the JVM exits. */
final class DemoStage implements Closeable {
  private static final Duration ANSWER_LIMIT = Duration.ofMinutes(2);
  private static final Duration EXIT_LIMIT = Duration.ofSeconds(10);

  private final Path folder;

  // Guarded by this.
  private final List<Process> children = new ArrayList<>();
  private boolean closed;

  DemoStage() throws IOException {
    synchronized (this) {
      Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt, "weft-demo-exit"));
      folder = Files.createTempDirectory("weft-demo-");
    }
  }

  Path folder() {
    return folder;
  }

  /** Starts a {@link DemoChild}. Its ticket goes by pipe, where other users cannot see it. */
  synchronized Child start(String role, String ticket) throws IOException {
    if (closed) {
      throw new InterruptedIOException("the demo was stopped");
    }
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xlog:disable",
            "-XX:-UsePerfData",
            "-XX:+UseSerialGC",
            "-Xmx128m",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Djava.io.tmpdir=" + folder,
            "-cp",
            System.getProperty("java.class.path"),
            DemoChild.class.getName(),
            role,
            folder.toString());
    builder.environment().keySet().removeIf(name -> name.matches("WEFT_.*|.*JAVA.*_OPTIONS"));
    builder.environment().put("no_proxy", "*");
    Process process = builder.redirectError(Redirect.INHERIT).start();
    children.add(process);
    Child child = new Child(role, process);
    child.tell(ticket);
    return child;
  }

  private void interrupt() {
    PlainLog.silence();
    close();
  }

  @Override
  public synchronized void close() {
    closed = true;
    for (Process child : children.reversed()) {
      child.destroy();
      try {
        if (!child.waitFor(EXIT_LIMIT)) {
          child.destroyForcibly().waitFor(EXIT_LIMIT);
        }
      } catch (InterruptedException e) {
        child.destroyForcibly();
        Thread.currentThread().interrupt();
      }
    }
    children.clear();
    if (folder != null) {
      delete(folder.toFile());
    }
  }

  /** Deletes a tree that holds no links, and which other processes may be deleting too. */
  static void delete(File file) {
    File[] entries = file.listFiles();
    for (File entry : entries == null ? new File[0] : entries) {
      delete(entry);
    }
    file.delete();
  }

  /** A process that answers lines with lines. */
  static final class Child {
    private final String role;
    private final Process process;

    private Child(String role, Process process) {
      this.role = role;
      this.process = process;
    }

    long pid() {
      return process.pid();
    }

    String ask(String question) throws IOException {
      tell(question);
      return readLine();
    }

    private void tell(String line) throws IOException {
      Writer input = process.outputWriter(UTF_8);
      input.write(line + "\n");
      input.flush();
    }

    String readLine() throws IOException {
      BufferedReader output = process.inputReader(UTF_8);
      FutureTask<String> line = new FutureTask<>(output::readLine);
      Thread.ofPlatform().daemon().name("weft-demo-read").start(line);
      try {
        String answer = line.get(ANSWER_LIMIT.toSeconds(), TimeUnit.SECONDS);
        if (answer == null) {
          throw new IOException("the demo's process \"" + role + "\" has ended");
        }
        return answer;
      } catch (ExecutionException | TimeoutException | InterruptedException e) {
        throw new IOException("the demo's process \"" + role + "\" does not answer", e);
      }
    }
  }
}
