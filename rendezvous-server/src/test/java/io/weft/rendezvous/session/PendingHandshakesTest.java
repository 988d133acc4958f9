package io.weft.rendezvous.session;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.rendezvous.RendezvousFixture;
import io.weft.rendezvous.connection.LimitValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class PendingHandshakesTest {
  private static final LimitValue ONE_PLACE = new LimitValue("handshakes", 1, "1");

  private static Future<Boolean> enter(PendingHandshakes handshakes, Callable<Boolean> client)
      throws Exception {
    CountDownLatch added = new CountDownLatch(1);
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              handshakes.add();
              added.countDown();
              return client.call();
            });
    handshakes.awaitRoom();
    Thread.startVirtualThread(task);
    added.await();
    return task;
  }

  /** Returns whether it got through. */
  private static boolean completeAfter(PendingHandshakes handshakes, Duration time) {
    try {
      Thread.sleep(time);
    } catch (InterruptedException evicted) {
      // complete() reports it.
    }
    return handshakes.complete();
  }

  @Test
  void whileClientsGetThroughACrowdWaitsAndNobodyIsEvicted() throws Exception {
    PendingHandshakes handshakes = new PendingHandshakes(ONE_PLACE, RendezvousFixture.NEVER);
    assertTrue(enter(handshakes, handshakes::complete).get());

    List<Future<Boolean>> crowd = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      crowd.add(enter(handshakes, () -> completeAfter(handshakes, Duration.ofMillis(5))));
    }
    for (Future<Boolean> client : crowd) {
      assertTrue(client.get());
    }
  }

  @Test
  void abandonedHandshakesDoNotDelayEviction() throws Exception {
    PendingHandshakes handshakes = new PendingHandshakes(ONE_PLACE, RendezvousFixture.NEVER);
    assertTrue(enter(handshakes, handshakes::remove).get());
    Future<Boolean> silent =
        enter(handshakes, () -> completeAfter(handshakes, RendezvousFixture.NEVER));

    assertTrue(enter(handshakes, handshakes::complete).get());
    assertFalse(silent.get());
  }
}
