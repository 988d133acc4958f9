package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import io.weft.lab.ProcessSignals;
import io.weft.sites.SmallJvm;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A child process whose output is collected. It is limited to loopback, and sees neither the user's
 * {@code WEFT_} variables nor their configuration folder. Every wait is bounded, and a failure
 * shows what the process printed. Closing kills it and its descendants.
 */
public final class WeftProcess implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  private final Process process;
  private final Capture out;
  private final Capture err;

  /** Starts a process that {@link #command} or {@link #program} described. */
  public WeftProcess(ProcessBuilder builder) throws IOException {
    process = builder.start();
    out = new Capture(process.getInputStream());
    err = new Capture(process.getErrorStream());
  }

  /** Starts {@code weft ARGS...} with these variables. Its standard input stays open. */
  public static WeftProcess start(Map<String, String> variables, String... args)
      throws IOException {
    return new WeftProcess(command(variables, args));
  }

  /** Runs {@code weft ARGS...} with no input, and checks that it ends with that status. */
  public static WeftProcess run(int status, Map<String, String> variables, String... args)
      throws IOException, InterruptedException {
    try (WeftProcess process = start(variables, args)) {
      return process.endInput().assertExit(status);
    }
  }

  /** Describes {@code weft ARGS...}, run from the test class path. */
  public static ProcessBuilder command(Map<String, String> variables, String... args) {
    return java(variables, "io.weft.cli.Main", args);
  }

  /** Describes a JVM that runs a main class from the test class path. */
  public static ProcessBuilder java(
      Map<String, String> variables, String mainClass, String... args) {
    return program(variables, SmallJvm.command(mainClass, args));
  }

  /** Describes any program. */
  public static ProcessBuilder program(Map<String, String> variables, List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(command));
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.matches("WEFT_.*|.*JAVA.*_OPTIONS|CLASSPATH"));
    environment.put("WEFT_INTERFACES", "lo");
    environment.put("XDG_CONFIG_HOME", Path.of("target/no-config").toAbsolutePath().toString());
    environment.put("XDG_STATE_HOME", Path.of("target/state").toAbsolutePath().toString());
    environment.putAll(variables);
    return builder;
  }

  /** Saves a ticket in a new private file of that folder, and returns the value for --ticket. */
  public static String ticketFile(Path folder, String ticket) throws IOException {
    return Files.writeString(Files.createTempFile(folder, "", ".ticket"), ticket).toString();
  }

  /** Lets a process get SIGINT and SIGHUP, even if the tests run with {@code &} or nohup. */
  public static ProcessBuilder interruptible(ProcessBuilder builder) {
    builder.command().addAll(0, List.of("env", "--default-signal=INT,HUP"));
    return builder;
  }

  public Process process() {
    return process;
  }

  /** Writes to its standard input. */
  public WeftProcess type(String text) throws IOException {
    OutputStream input = process.getOutputStream();
    input.write(text.getBytes(UTF_8));
    input.flush();
    return this;
  }

  /** Closes its standard input. */
  public WeftProcess endInput() throws IOException {
    process.getOutputStream().close();
    return this;
  }

  /** Returns its standard output so far. */
  public String out() {
    return out.bytes.toString(UTF_8);
  }

  public byte[] outBytes() {
    return out.bytes.toByteArray();
  }

  /** Returns its standard error so far. */
  public String err() {
    return err.bytes.toString(UTF_8);
  }

  /** Waits until a part of its standard output matches. */
  public Matcher awaitOut(String regex) throws InterruptedException {
    return await(out, regex);
  }

  /** Waits until a part of its standard error matches. */
  public Matcher awaitErr(String regex) throws InterruptedException {
    return await(err, regex);
  }

  /** Waits until it has closed its standard output. */
  public void awaitOutputEnd() throws InterruptedException {
    if (!out.reader.join(PATIENCE)) {
      fail("output still open after " + PATIENCE + ": " + this);
    }
  }

  /** Waits until a command that stays up says that it is ready. */
  public WeftProcess awaitReady() throws InterruptedException {
    awaitErr("is ready.*\n");
    return this;
  }

  /** Waits for its end and for all of its output, and returns the exit status. */
  public int awaitExit() throws InterruptedException {
    if (!process.waitFor(PATIENCE) || !out.reader.join(PATIENCE) || !err.reader.join(PATIENCE)) {
      fail("still running after " + PATIENCE + ": " + this);
    }
    return process.exitValue();
  }

  public WeftProcess assertExit(int status) throws InterruptedException {
    assertEquals(status, awaitExit(), this::toString);
    return this;
  }

  /** Sends it a signal, such as {@code INT} or {@code KILL}, and leaves its streams open. */
  public void signal(String name) throws IOException {
    ProcessSignals.send(name, process.pid());
  }

  /** Returns a page of the status server that {@code --http} has started. */
  String fetch(String page) throws Exception {
    URI address = URI.create(awaitErr("the status page is at (\\S+)\n").group(1) + page);
    try (InputStream in = address.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  @Override
  public String toString() {
    return "process " + process.pid() + "\n-- output\n" + tail(out()) + "-- errors\n" + tail(err());
  }

  private static String tail(String text) {
    return text.substring(Math.max(0, text.length() - 8000));
  }

  private Matcher await(Capture capture, String regex) throws InterruptedException {
    Pattern pattern = Pattern.compile(regex);
    long end = System.nanoTime() + PATIENCE.toNanos();
    synchronized (capture) {
      while (true) {
        Matcher matcher = pattern.matcher(capture.bytes.toString(UTF_8));
        if (matcher.find()) {
          return matcher;
        }
        long left = end - System.nanoTime();
        if (capture.ended || left <= 0) {
          return fail("never printed " + regex + ": " + this);
        }
        TimeUnit.NANOSECONDS.timedWait(capture, left);
      }
    }
  }

  /** Reads a stream to its end, and notifies whoever waits on it. */
  private static final class Capture {
    final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    final Thread reader;
    boolean ended;

    Capture(InputStream stream) {
      reader = Thread.ofPlatform().daemon().name("test-capture").start(() -> read(stream));
    }

    private void read(InputStream stream) {
      byte[] buffer = new byte[65536];
      try (stream) {
        for (int count; (count = stream.read(buffer)) >= 0; ) {
          synchronized (this) {
            bytes.write(buffer, 0, count);
            notifyAll();
          }
        }
      } catch (IOException killed) {
        // Killing a process closes its streams.
      } finally {
        synchronized (this) {
          ended = true;
          notifyAll();
        }
      }
    }
  }
}
