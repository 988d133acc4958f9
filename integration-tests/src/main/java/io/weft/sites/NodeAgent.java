package io.weft.sites;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Choice;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.Weft;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** The process behind a {@link LabNode}, which says what its commands do. */
final class NodeAgent {
  static final String FAILED = "failed: ";

  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int TRIES_AT_ONCE = 4;

  private final Node node;
  private final Map<String, CompletableFuture<Choice>> choices = new ConcurrentHashMap<>();

  private final TrafficEndpoint traffic;

  private NodeAgent(Node node) {
    this.node = node;
    traffic = new TrafficEndpoint(node);
  }

  /** Joins, prints its name, and answers each line with one. */
  public static void main(String[] args) throws IOException, NoSuchAlgorithmException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Node node = Weft.join()) {
      NodeAgent agent = new NodeAgent(node);
      System.out.println(node.name());
      for (String line; (line = input.readLine()) != null; ) {
        try {
          System.out.println(agent.answer(line.split(" ", -1)));
        } catch (IOException e) {
          System.out.println(FAILED + e.toString().replace('\n', '\t'));
        }
      }
    }
  }

  private String answer(String[] words) throws IOException, NoSuchAlgorithmException {
    String peer = words[1];
    return switch (words[0]) {
      case "echo" -> echo(peer, ConnectOptions.DEFAULTS);
      case "settled" -> {
        Choice choice = Objects.requireNonNull(choices.get(peer), "no echo yet").join();
        yield choice.assembly() + " " + choice.controlAssembly();
      }
      case "explain" -> node.explain(peer, Node.PING_SERVICE).assembly().orElse("nothing");
      case "traffic" -> traffic.answer(words[1], List.of(words).subList(2, words.length));
      case "exchange" -> exchange(peer, Integer.parseInt(words[2]));
      case "tries" ->
          "" + tries(peer, words[2], Integer.parseInt(words[3]), Duration.parse(words[4]));
      default -> throw new IllegalArgumentException("no command " + words[0]);
    };
  }

  private String echo(String peer, ConnectOptions options) throws IOException {
    long start = System.nanoTime();
    try (Connection connection = node.connect(peer, Node.PING_SERVICE, options)) {
      choices.put(peer, connection.settled());
      connection.setReadTimeout(options.timeout());
      connection.outputStream().write('w');
      if (connection.inputStream().read() != 'w') {
        throw new IOException(peer + " did not echo the byte");
      }
      return (System.nanoTime() - start) + " " + connection.assembly();
    }
  }

  private String exchange(String peer, int size) throws IOException, NoSuchAlgorithmException {
    byte[] sent = new byte[size];
    new Random((node.name() + peer).hashCode()).nextBytes(sent);
    try (Connection connection = node.connect(peer, Node.PING_SERVICE)) {
      connection.setReadTimeout(PATIENCE);
      CompletableFuture<Integer> writing = connection.writeAsync(ByteBuffer.wrap(sent));
      byte[] echoed = connection.inputStream().readNBytes(size);
      writing.join();
      connection.shutdownOutput();
      MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
      if (!Arrays.equals(sha256.digest(sent), sha256.digest(echoed))
          || connection.inputStream().read() != -1) {
        throw new IOException("what came back from " + peer + " is not what was sent");
      }
      return connection.assembly();
    }
  }

  private int tries(String peer, String assembly, int count, Duration limit) {
    ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly(assembly).withTimeout(limit);
    AtomicInteger successes = new AtomicInteger();
    try (ExecutorService pool = Executors.newFixedThreadPool(TRIES_AT_ONCE)) {
      for (int i = 0; i < count; i++) {
        pool.execute(
            () -> {
              try {
                if (LabNode.Echo.parse(echo(peer, options)).time().compareTo(limit) <= 0) {
                  successes.incrementAndGet();
                }
              } catch (IOException e) {
                System.err.println(e.getMessage());
              }
            });
      }
    }
    return successes.get();
  }
}
