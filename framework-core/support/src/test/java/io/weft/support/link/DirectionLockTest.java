package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

class DirectionLockTest {
  private final DirectionLock turn = new DirectionLock();
  private int count;

  @Test
  void onlyOneThreadHasItAtATime() {
    try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
      for (int thread = 0; thread < 4; thread++) {
        threads.execute(
            () -> {
              for (int i = 0; i < 20_000; i++) {
                turn.lockUninterruptibly();
                count++;
                turn.unlock();
              }
            });
      }
    }

    assertEquals(80_000, count);
  }

  @Test
  void aWaitEndsAtItsDeadlineOrAnInterruptAndLeavesItFree() throws Exception {
    assertTrue(turn.tryLock());

    assertFalse(turn.lock(Deadline.after(Duration.ofMillis(5))));
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> turn.lock(Deadline.NONE));

    turn.unlock();
    assertTrue(turn.tryLock());
  }
}
