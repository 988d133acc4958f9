package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private static final int SCHEDULES = 3000;

  private final Ledger ledger = new Ledger(1 << 20);
  private final Ledger.Leg leg = ledger.newLeg();

  @Test
  void noScheduleOfCutsStallsAndCrossedReconnectionsHarmsTheStream() {
    Simulation.Tally tally = new Simulation.Tally();

    for (long seed = 0; seed < SCHEDULES; seed++) {
      assertDoesNotThrow(new Simulation(seed, tally)::run, "with the seed " + seed);
    }

    assertTrue(tally.cutsThatLostBytes > SCHEDULES / 4, "cuts: " + tally.cutsThatLostBytes);
    assertTrue(tally.stalls > SCHEDULES, "stalls: " + tally.stalls);
    assertTrue(tally.crossings > SCHEDULES / 4, "crossings: " + tally.crossings);
    assertTrue(tally.lateArrivals > SCHEDULES / 4, "late arrivals: " + tally.lateArrivals);
  }

  @Test
  void aPeerThatBreaksTheProtocolIsFoundOut() {
    assertThrows(ProtocolException.class, () -> leg.data(1, 0, ByteBuffer.allocate(1)));
    assertThrows(
        ProtocolException.class,
        () -> leg.data(0, 0, ByteBuffer.allocate(Ledger.FIRST_WINDOW_BYTES + 1)));
    assertThrows(ProtocolException.class, () -> leg.frame(1, 1, 0), "it acknowledges too much");
    assertThrows(ProtocolException.class, () -> leg.frame(2, 1, 0), "it ends after a gap");
  }

  @Test
  void aPeerThatGivesCreditAndAcknowledgesNothingCannotFillTheHeap() throws IOException {
    leg.frame(1, 0, Long.MAX_VALUE);
    long taken = 0;

    for (int i = 0; i < 100; i++) {
      taken += ledger.write(ByteBuffer.allocate(100_000));
      leg.fill(ByteBuffer.allocate(200_000));
    }

    assertEquals(1 << 20, taken);
  }
}
