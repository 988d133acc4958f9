package io.weft.it.fabrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.Weft;
import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.sites.SmallJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Another JVM, which joins a node for each name that it is given. Nodes echo by themselves. */
public final class EchoProcess implements AutoCloseable {
  private static final String HANDLERS = "?handlers";

  private final Process process;
  private final BufferedReader answers;
  private final PrintStream orders;
  private final Path log;

  /** Starts one under a command such as {@code unshare}, if any. */
  public EchoProcess(Map<String, String> variables, Path folder, String... wrapper)
      throws IOException {
    log = Files.createTempFile(folder, "echo", ".log");
    var builder = new ProcessBuilder(wrapper);
    builder.command().addAll(SmallJvm.command(EchoProcess.class.getName()));
    builder.environment().put(NodeConfig.PLAIN_ON_HOST, "on");
    builder.environment().putAll(variables);
    process = builder.redirectError(log.toFile()).start();
    answers = process.inputReader(UTF_8);
    orders = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  public void join(String name) throws IOException {
    assertEquals(name, ask(name), this::log);
  }

  /** Returns the address of its handler for each signal. */
  String signalHandlers() throws IOException {
    return ask(HANDLERS);
  }

  private String ask(String question) throws IOException {
    orders.println(question);
    return answers.readLine();
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  /** Returns its standard error. */
  public String log() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      System.out.println(
          line.equals(HANDLERS)
              ? handlers()
              : NodeName.parse(Weft.builder().name(line).join().name()).name());
    }
  }

  private static List<Long> handlers() {
    List<Long> handlers = new ArrayList<>();
    try (NativeMemory memory = new NativeMemory()) {
      for (int signal = 1; signal < 32; signal++) {
        long action = memory.allocate(1024);
        Libc.function("sigaction").call(signal, 0, action);
        handlers.add(NativeMemory.readWord(action));
      }
    }
    return handlers;
  }
}
