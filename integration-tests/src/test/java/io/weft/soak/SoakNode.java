package io.weft.soak;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** A node that answers exchanges, and makes them over stacks taken at random. */
final class SoakNode implements AutoCloseable {
  private static final String SERVICE = "soak";
  private static final String BY_THE_RULES = "auto";
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** A peer that may have been killed is not worth a long wait. */
  private static final Duration SHORT_PATIENCE = Duration.ofSeconds(5);

  private static final List<String> ANYWHERE =
      List.of(
          BY_THE_RULES,
          "tls/tcp",
          "tls/reverse",
          "tls/splice",
          "tls/relay",
          "lz4/tls/tcp",
          "zstd/tls/tcp",
          "resume/tls/tcp",
          "mux/resume/tls/tcp",
          "parallel:lanes=3/tls/tcp");
  private static final List<String> IN_A_SITE =
      Stream.concat(ANYWHERE.stream(), Stream.of("shm", "unix", "tcp", "deflate/tcp")).toList();

  private final Node node;
  private final Listener listener;
  private final EventCounts tally;
  private final Thread acceptor;

  SoakNode(Node node, EventCounts tally) throws IOException {
    this.node = node;
    this.listener = node.listen(SERVICE);
    this.tally = tally;
    this.acceptor = Thread.ofPlatform().daemon().start(this::acceptAll);
  }

  private void acceptAll() {
    try (ExecutorService answers = Executors.newVirtualThreadPerTaskExecutor()) {
      while (true) {
        Connection connection = listener.accept();
        answers.execute(() -> answer(connection));
      }
    } catch (IOException closed) {
      // If it was not closed here, the callers fail.
    }
  }

  /** An answer that breaks is the caller's to judge. */
  private void answer(Connection connection) {
    try {
      connection.setReadTimeout(PATIENCE);
      connection.setWriteTimeout(PATIENCE);
      Exchange.answer(connection);
      connection.close();
    } catch (IOException e) {
      note(e, "in a call from " + connection.peer() + " over " + connection.assembly());
      connection.abort();
    }
  }

  /** Calls a node that stays, which must succeed. */
  void call(String peer, SplittableRandom random) throws IOException {
    exchange(peer, random, PATIENCE);
  }

  /** Calls a node that may leave or die at any time. */
  void tryCall(String peer, SplittableRandom random) {
    try {
      exchange(peer, random, SHORT_PATIENCE);
    } catch (IOException e) {
      tally.add("lost-to-churn", 1);
    }
  }

  private void exchange(String peer, SplittableRandom random, Duration patience)
      throws IOException {
    List<String> stacks = site(peer).equals(site(node.name())) ? IN_A_SITE : ANYWHERE;
    String stack = stacks.get(random.nextInt(stacks.size()));
    Connection connection;
    try {
      connection = connect(peer, stack, patience);
    } catch (ConnectFailedException e) {
      // Two dials have to meet within seconds, which is why the rules put the relay behind them.
      if (stack.equals("tls/splice") && e.reason() == ConnectFailedException.Reason.NO_PATH) {
        tally.add("splices-missed", 1);
        return;
      }
      throw e;
    }
    try {
      if (random.nextInt(50) == 0) {
        Exchange.breakOff(connection, random.nextLong());
        tally.add("aborted", 1);
        return;
      }
      tally.add(EventCounts.BYTES, Exchange.call(connection, random.nextLong()));
      tally.add("over:" + connection.assembly(), 1);
      connection.close();
      tally.add(EventCounts.DONE, 1);
    } catch (IOException e) {
      note(e, "in the answer of " + peer + " over " + stack);
      connection.abort();
      throw e;
    }
  }

  private Connection connect(String peer, String stack, Duration patience) throws IOException {
    ConnectOptions options = ConnectOptions.DEFAULTS.withTimeout(patience);
    Connection connection =
        node.connect(
            peer, SERVICE, stack.equals(BY_THE_RULES) ? options : options.withAssembly(stack));
    connection.setReadTimeout(patience);
    connection.setWriteTimeout(patience);
    return connection;
  }

  /** Fills the pool of idle segments, whose size would otherwise depend on the last calls. */
  void fillPools(String peer) throws IOException {
    List<Connection> open = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      open.add(connect(peer, "shm", PATIENCE));
    }
    for (Connection connection : open) {
      Exchange.call(connection, 0);
      connection.close();
    }
  }

  private void note(IOException failure, String where) {
    if (failure instanceof Exchange.WrongBytes) {
      tally.add(EventCounts.WRONG, 1);
      System.err.println("WRONG: " + node.name() + " got " + failure.getMessage() + " " + where);
    }
  }

  private static String site(String name) {
    return name.substring(name.indexOf('.'));
  }

  /** Finishes the answers first, since closing the node would give them an early clean end. */
  @Override
  public void close() throws InterruptedException, IOException {
    listener.close();
    acceptor.join();
    node.close();
  }
}
