package io.weft.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** A second JVM that forwards bytes, half-closes and aborts between two nodes of the test. */
final class ForwardingPeer {
  static final String NAME = "forwarder.local";

  private final Process process;
  private final PrintStream commands;

  ForwardingPeer(ProcessBuilder builder) throws IOException {
    process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    commands = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  /** Forwards the next connection to that service to the same service of {@code node}. */
  void forwardTo(String node, String service) throws IOException {
    commands.println(node + " " + service);
    assertEquals(service, process.inputReader(UTF_8).readLine(), "the forwarder's answer");
  }

  void close() {
    commands.close();
    process
        .onExit()
        .completeOnTimeout(process, Eventually.LIMIT.toSeconds(), TimeUnit.SECONDS)
        .join();
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] args) throws IOException {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Node node = Weft.builder().name("forwarder").join()) {
      for (String line; (line = commands.readLine()) != null; ) {
        String[] words = line.split(" ", -1);
        Listener listener = node.listen(words[1]);
        Thread.ofPlatform().daemon().start(() -> serve(node, listener, words[0]));
        System.out.println(listener.service());
      }
    }
  }

  private static void serve(Node node, Listener listener, String target) {
    try (listener;
        Connection in = listener.accept();
        Connection out = node.connect(target, listener.service())) {
      Thread back = Thread.ofPlatform().daemon().start(() -> pass(out, in));
      pass(in, out);
      back.join();
    } catch (IOException | InterruptedException e) {
      System.err.println("the forwarder did not reach " + target + ": " + e);
    }
  }

  private static void pass(Connection from, Connection to) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(256 * Payload.KIB);
    try {
      while (read(from, buffer.clear(), to)) {
        to.write(buffer.flip());
      }
      to.shutdownOutput();
    } catch (IOException noMoreCanBeWritten) {
      // The other direction still delivers what was sent before, and then ends too.
    }
  }

  /** Returns false at the clean end. A break breaks the other connection as well. */
  private static boolean read(Connection from, ByteBuffer dst, Connection other)
      throws IOException {
    try {
      return from.read(dst) >= 0;
    } catch (IOException e) {
      from.abort();
      other.abort();
      throw e;
    }
  }
}
