package io.weft.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A second JVM that connects to the fixture's server, and reports each connection's assembly. */
final class PeerJvm implements AutoCloseable {
  private final Process process;
  private final Listener listener;
  private final Path log;

  /**
   * Starts one that keeps its temporary files in a folder. Its arguments are for {@link #connect}.
   */
  PeerJvm(Fixture fixture, Class<?> main, Path folder, Listener listener) throws IOException {
    this.listener = listener;
    log = folder.resolve("peer.log");
    ProcessBuilder builder = fixture.process(main);
    List<String> command = builder.command();
    command.add(1, "-Djava.io.tmpdir=" + folder);
    command.addAll(List.of(fixture.server().name(), listener.service()));
    process = builder.redirectError(log.toFile()).start();
  }

  /** For the other process: opens the connection that {@link #accept} returns. */
  static Connection connect(Node node, String[] args) throws IOException {
    Connection connection = node.connect(args[0], args[1]);
    new DataOutputStream(connection.outputStream()).writeUTF(connection.assembly());
    return connection;
  }

  long pid() {
    return process.pid();
  }

  /** Returns the next connection, once both ends agree on its assembly. */
  Connection accept() throws Exception {
    CompletableFuture<Connection> next = listener.acceptAsync();
    Eventually.holds(() -> next.isDone() || !process.isAlive(), () -> "no peer has connected");
    assertTrue(next.isDone(), "the peer ended: " + errors());
    Connection connection = next.get();
    assertEquals(connection.assembly(), new DataInputStream(connection.inputStream()).readUTF());
    return connection;
  }

  void signal(String name) throws IOException, InterruptedException {
    Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid()).start();
    assertEquals(0, kill.waitFor(), "the status of kill");
  }

  /** Waits for status 0, and returns the last line of the output. */
  String awaitSuccess() throws IOException, InterruptedException {
    assertTrue(process.waitFor(Eventually.LIMIT), "the peer has not exited");
    assertEquals(0, process.exitValue(), errors());
    return process.inputReader(UTF_8).lines().toList().getLast();
  }

  private String errors() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8);
  }

  /** Kills the process with SIGKILL, and waits until it is gone. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
