package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class PathLivenessTest {
  private final PathLiveness liveness = new PathLiveness();

  /** Returns the number of keep-alives. */
  private int pass(int millis, boolean heard, boolean dataFlows, boolean peerBusy) {
    int keepAlives = 0;
    for (int left = millis; left > 0; ) {
      left -= liveness.tickMillis();
      keepAlives += liveness.tick(heard, dataFlows, peerBusy) ? 1 : 0;
    }
    return keepAlives;
  }

  private int millisUntilStalled(boolean peerBusy) {
    int millis = 0;
    while (!liveness.isPathStalled() && millis < 60_000) {
      millis += liveness.tickMillis();
      liveness.tick(false, false, peerBusy);
    }
    return millis;
  }

  @Test
  void keepAlivesAreFrequentOnlyWhileDataKeepsFlowing() {
    assertEquals(10, pass(10_000, true, false, false));
    pass(500, true, true, false);
    assertEquals(10, pass(10_000, true, false, false), "one message does not make it busy");

    pass(1000, true, true, false);
    assertEquals(100, pass(10_000, true, true, false));

    assertEquals(5, pass(500, true, false, false), "the last one says that it is idle");
    assertFalse(liveness.isBusy());
    assertEquals(500, liveness.tickMillis());
  }

  @Test
  void aBusyPeerMayBeSilentForHalfASecondAndAnIdleOneForLonger() {
    pass(2000, true, true, true);
    assertEquals(500, millisUntilStalled(true));

    liveness.pathChanged();
    pass(500, true, true, false);

    assertEquals(2500, millisUntilStalled(false));
  }

  @Test
  void pausesThatEndedRaiseTheTimeoutForAWhile() {
    pass(2000, true, true, true);
    pass(400, false, true, true);
    pass(100, true, true, true);
    pass(1000, false, true, true);
    assertFalse(liveness.isPathStalled());

    pass(120_000, true, true, true);

    assertEquals(500, millisUntilStalled(true));
  }

  @Test
  void aNewPathGetsItsOwnTimeButThePeersSilenceGoesOn() {
    pass(3000, false, false, false);
    assertTrue(liveness.isPathStalled());

    liveness.pathChanged();

    assertEquals(2500, millisUntilStalled(false));
    assertEquals(5500, liveness.peerSilentMillis());
  }
}
