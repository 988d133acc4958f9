package io.weft.runtime.control;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ControlKeepAliveTest {
  private final ControlKeepAlive keepAlive = new ControlKeepAlive();

  private boolean aliveAfter(int ticks, boolean negotiating) {
    for (int i = 0; i < ticks; i++) {
      keepAlive.tick(negotiating);
    }
    return keepAlive.whyDead().isEmpty();
  }

  @Test
  void aPausedPeerGetsFortyFiveSeconds() {
    assertTrue(aliveAfter(44, true));
    assertFalse(aliveAfter(1, true));
  }

  @Test
  void theFirstTickTimesARoundTripAndTheShortestOneCounts() {
    keepAlive.tick(false);
    assertTrue(keepAlive.wantsPing());
    keepAlive.pingSent(0);
    keepAlive.pingSent(30);
    keepAlive.pongReceived(40);
    assertFalse(keepAlive.wantsPing());

    keepAlive.pingSent(100);
    keepAlive.pongReceived(900);

    assertEquals(Optional.of(Duration.ofNanos(40)), keepAlive.roundTrip());
  }

  @Test
  void aPathIsDeadSoonIfThePeerAnswersElsewhere() {
    assertTrue(aliveAfter(2, true));
    assertTrue(keepAlive.wantsPing());
    keepAlive.answeredViaRendezvous();

    assertTrue(aliveAfter(2, true));
    assertFalse(aliveAfter(1, true));
  }

  @Test
  void anAnswerOnThePathClearsTheSuspicion() {
    assertTrue(aliveAfter(2, true));
    keepAlive.answeredViaRendezvous();
    keepAlive.signalReceived();
    keepAlive.answeredViaRendezvous();

    assertTrue(aliveAfter(20, true));
  }
}
