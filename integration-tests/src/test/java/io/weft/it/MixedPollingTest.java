package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Poller;
import io.weft.Weft;
import io.weft.testkit.LeakCheck;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LeakCheck.class)
class MixedPollingTest {
  private static final int LINKS = 64;
  private static final List<String> ASSEMBLIES = List.of("shm", "tcp", "tls/tcp");
  private static final int BULK_BYTES = 1 << 20;

  @Test
  void oneThreadEchoesOnSixtyFourMixedLinks() throws Exception {
    // The grid closes first, which ends the clients if the test fails.
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
        Grid grid = Weft.localGrid()) {
      Node server = grid.join("server");
      Node client = grid.join("client");
      try (Listener listener = server.listen("echo");
          Poller<Echo> poller = server.newPoller()) {
        List<Echo> echoes = new ArrayList<>();
        List<Connection> clients = new ArrayList<>();
        for (int i = 0; i < LINKS; i++) {
          String assembly = ASSEMBLIES.get(i % ASSEMBLIES.size());
          Connection out =
              client.connect("server", "echo", ConnectOptions.DEFAULTS.withAssembly(assembly));
          Connection in = listener.accept();
          assertEquals(assembly, out.assembly());
          assertEquals(assembly, in.assembly());
          clients.add(out);
          echoes.add(new Echo(in, poller));
        }

        List<Future<?>> conversations = new ArrayList<>();
        for (Connection out : clients) {
          var random = new SplittableRandom(conversations.size());
          conversations.add(threads.submit(() -> converse(out, random)));
        }
        while (!echoes.stream().allMatch(echo -> echo.done)) {
          assertTrue(poller.poll(Duration.ofSeconds(60), Echo::serve) > 0, "a wake-up was lost");
        }
        for (Future<?> conversation : conversations) {
          conversation.get();
        }
      }
    }
  }

  /** Small messages in turn, each of which needs a wake-up, and then more than the echo holds. */
  private static Void converse(Connection connection, SplittableRandom random) throws Exception {
    try (connection) {
      for (int i = 0; i < 50; i++) {
        byte[] message = bytes(random, 1 + random.nextInt(2000));
        connection.write(ByteBuffer.wrap(message));
        assertArrayEquals(message, connection.inputStream().readNBytes(message.length));
      }
      byte[] bulk = bytes(random, BULK_BYTES);
      Future<Integer> written = connection.writeAsync(ByteBuffer.wrap(bulk));
      assertArrayEquals(bulk, connection.inputStream().readNBytes(BULK_BYTES));
      assertEquals(BULK_BYTES, written.get());
      connection.shutdownOutput();
      assertEquals(-1, connection.inputStream().read());
      return null;
    }
  }

  private static byte[] bytes(SplittableRandom random, int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }

  /** Reads only when all that it read before has been sent back. */
  private static final class Echo {
    final Connection connection;
    final Poller.Key key;
    final ByteBuffer pending = ByteBuffer.allocate(20_000).flip();
    boolean ended;
    boolean done;

    Echo(Connection connection, Poller<Echo> poller) {
      this.connection = connection;
      key = poller.register(connection, this);
    }

    void serve(boolean readable, boolean writable) throws IOException {
      if (readable) {
        ended = connection.tryRead(pending.clear()) < 0;
        pending.flip();
        if (ended) {
          connection.tryShutdownOutput();
        }
      }
      if (pending.hasRemaining()) {
        connection.tryWrite(pending);
      }
      boolean sent = !pending.hasRemaining() && connection.tryFlush();
      done = ended && sent;
      key.interest(sent && !ended, !sent);
    }
  }
}
