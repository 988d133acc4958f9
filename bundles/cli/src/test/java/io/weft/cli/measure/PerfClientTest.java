package io.weft.cli.measure;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class PerfClientTest {
  @Test
  void oneClientTooManyIsToldSoAndTheOthersAreServed() throws Exception {
    try (Grid grid = Weft.localGrid();
        Node other = grid.builder("oslo").name("other").join()) {
      Listener listener = grid.join("server").listen(PerfClient.SERVICE, Access.DEFAULT);
      FutureTask<Boolean> serving =
          new FutureTask<>(
              () -> {
                new PerfServer().serve(listener);
                return true;
              });
      Thread.ofPlatform().daemon().start(serving);
      Node client = grid.join("client");
      List<PerfClient> served = new ArrayList<>();
      for (int i = 0; i < PerfServer.MAX_CLIENTS; i++) {
        served.add(new PerfClient(client.connect("server", PerfClient.SERVICE)));
      }

      IOException refusal =
          assertThrows(
              IOException.class,
              () -> new PerfClient(client.connect("server", PerfClient.SERVICE)));
      assertTrue(refusal.getMessage().contains("busy"), refusal.getMessage());
      served.add(new PerfClient(other.connect("server." + Grid.SITE, PerfClient.SERVICE)));
      for (PerfClient perf : served) {
        assertTrue(perf.latencyNanos(Duration.ofMillis(1)) > 0);
        assertTrue(perf.bytesPerSecond(Duration.ofMillis(1), 1000) > 0);
      }
      listener.close();
      assertTrue(serving.get());
    }
  }
}
