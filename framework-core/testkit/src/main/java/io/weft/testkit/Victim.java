package io.weft.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Another process that opens connections, says which assembly each has, and waits to be killed. */
final class Victim implements AutoCloseable {
  private final Process process;
  private final Listener listener;
  private final Path log;

  private Victim(Process process, Listener listener, Path log) {
    this.process = process;
    this.listener = listener;
    this.log = log;
  }

  /** Starts one that connects to the rig's server, and keeps its temporary files in a folder. */
  static Victim start(Rig rig, Listener listener, int connections, Path folder) throws IOException {
    Path log = folder.resolve("victim.log");
    ProcessBuilder builder = rig.process(Victim.class);
    List<String> command = builder.command();
    command.add(1, "-Djava.io.tmpdir=" + folder);
    command.addAll(List.of(rig.server().name(), listener.service(), Integer.toString(connections)));
    builder.redirectErrorStream(true).redirectOutput(log.toFile());
    return new Victim(builder.start(), listener, log);
  }

  long pid() {
    return process.pid();
  }

  /** Returns the next connection, once both ends agree on its assembly. */
  Connection accept() throws Exception {
    CompletableFuture<Connection> next = listener.acceptAsync();
    Eventually.holds(() -> next.isDone() || !process.isAlive(), () -> "no peer has connected");
    assertTrue(next.isDone(), "the peer ended: " + new String(Files.readAllBytes(log), UTF_8));
    Connection connection = next.get();
    assertEquals(connection.assembly(), new DataInputStream(connection.inputStream()).readUTF());
    return connection;
  }

  /** Kills the process with SIGKILL, and waits until it is gone. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] args) throws IOException {
    try (Node node = Weft.join()) {
      List<Connection> held = new ArrayList<>();
      while (held.size() < Integer.parseInt(args[2])) {
        Connection connection = node.connect(args[0], args[1]);
        new DataOutputStream(connection.outputStream()).writeUTF(connection.assembly());
        held.add(connection);
      }
      // If the test's process dies first, the input ends.
      System.in.transferTo(OutputStream.nullOutputStream());
      held.forEach(Connection::abort);
    }
  }
}
