package io.weft.runtime;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class PulseTest {
  private final Pulse pulse = new Pulse();

  private boolean aliveAfter(int ticks, boolean negotiating) {
    for (int i = 0; i < ticks; i++) {
      pulse.tick(negotiating);
    }
    return pulse.whyDead().isEmpty();
  }

  @Test
  void aPausedPeerGetsFortyFiveSeconds() {
    assertTrue(aliveAfter(44, true));
    assertFalse(aliveAfter(1, true));
  }

  @Test
  void aPathIsDeadSoonIfThePeerAnswersElsewhere() {
    assertTrue(aliveAfter(2, true));
    assertTrue(pulse.wantsPing());
    pulse.heardElsewhere();

    assertTrue(aliveAfter(2, true));
    assertFalse(aliveAfter(1, true));
  }

  @Test
  void anAnswerOnThePathClearsTheSuspicion() {
    assertTrue(aliveAfter(2, true));
    pulse.heardElsewhere();
    pulse.heard();
    pulse.heardElsewhere();

    assertTrue(aliveAfter(20, true));
  }
}
