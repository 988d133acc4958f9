package io.weft.it.fabrics;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Weft;
import io.weft.internal.ffi.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The test takes the lock in the peer's region of libfabric's shm provider, as the peer does. */
class KilledLockHolderTest {
  private static final int LOCK_OFFSET = 24;

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aCallThatSpinsOnTheLockFailsOnceThePeerIsDead(@TempDir Path folder) throws Exception {
    try (Grid grid = Weft.localGrid();
        var peer = new EchoProcess(Map.of("WEFT_TICKET", grid.ticket(Grid.SITE)), folder)) {
      peer.join("b");
      Connection connection = Echoes.open(grid.join("a"), "b", "ofi:via=shm");
      assertEquals("ofi:via=shm", connection.assembly());
      Libc.function("pthread_spin_lock").call(regionOf(peer.handle()) + LOCK_OFFSET);

      var echo =
          new FutureTask<>(
              () -> {
                connection.outputStream().write(7);
                return connection.inputStream().read();
              });
      Thread.ofPlatform().daemon().start(echo);
      assertThrows(TimeoutException.class, () -> echo.get(1, TimeUnit.SECONDS));
      peer.close();

      var failure = assertThrows(ExecutionException.class, echo::get);
      assertInstanceOf(IOException.class, failure.getCause());
    }
  }

  private static long regionOf(ProcessHandle owner) throws IOException {
    List<String> maps = Files.readAllLines(Path.of("/proc/self/maps"));
    String line =
        maps.stream()
            .filter(mapping -> mapping.contains("/dev/shm/" + owner.pid() + ":"))
            .findFirst()
            .orElseThrow();
    return Long.parseLong(line.substring(0, line.indexOf('-')), 16);
  }
}
