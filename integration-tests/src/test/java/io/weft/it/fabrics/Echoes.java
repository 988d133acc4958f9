package io.weft.it.fabrics;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** Connections to a node's own echo service. */
public final class Echoes {
  private Echoes() {}

  /** Connects by the rules, or by one assembly, and checks that several slots come back whole. */
  public static Connection open(Node from, String to, String... assembly) throws IOException {
    ConnectOptions options = ConnectOptions.DEFAULTS.withTimeout(Duration.ofMinutes(5));
    for (String only : assembly) {
      options = options.withAssembly(only);
    }
    Connection connection = from.connect(to, Node.PING_SERVICE, options);
    assertEchoes(connection, new SplittableRandom(1), 100_000);
    return connection;
  }

  public static void assertEchoes(Connection connection, SplittableRandom random, int size)
      throws IOException {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    CompletableFuture<Integer> written = connection.writeAsync(ByteBuffer.wrap(bytes));
    assertArrayEquals(bytes, connection.inputStream().readNBytes(size));
    assertEquals(size, written.join());
  }

  public static String whyLost(Connection connection, String assembly) {
    return connection.losers().stream()
        .filter(loser -> loser.assembly().equals(assembly))
        .findAny()
        .orElseThrow(() -> new AssertionError(assembly + " is not in " + connection.losers()))
        .reason();
  }
}
