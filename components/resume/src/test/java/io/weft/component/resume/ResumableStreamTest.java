package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ResumableStreamTest {
  private static final int SCHEDULES = 3000;

  private final ResumableStream stream = new ResumableStream(1 << 20);
  private final ResumableStream.PathChannel channel = stream.newChannel();

  @Test
  void noScheduleOfCutsStallsAndCrossedReconnectionsHarmsTheStream() {
    Simulation.FaultCounts faults = new Simulation.FaultCounts();

    for (long seed = 0; seed < SCHEDULES; seed++) {
      assertDoesNotThrow(new Simulation(seed, faults)::run, "with the seed " + seed);
    }

    assertTrue(faults.cutsThatLostBytes > SCHEDULES / 4, "cuts: " + faults.cutsThatLostBytes);
    assertTrue(faults.stalls > SCHEDULES, "stalls: " + faults.stalls);
    assertTrue(faults.crossings > SCHEDULES / 4, "crossings: " + faults.crossings);
    assertTrue(faults.lateArrivals > SCHEDULES / 4, "late arrivals: " + faults.lateArrivals);
  }

  @Test
  void aPeerThatBreaksTheProtocolIsFoundOut() {
    assertThrows(ProtocolException.class, () -> channel.data(1, 0, ByteBuffer.allocate(1)));
    assertThrows(
        ProtocolException.class,
        () -> channel.data(0, 0, ByteBuffer.allocate(ResumableStream.FIRST_WINDOW_BYTES + 1)));
    assertThrows(ProtocolException.class, () -> channel.frame(1, 1, 0), "it acknowledges too much");
    assertThrows(ProtocolException.class, () -> channel.frame(2, 1, 0), "it ends after a gap");
  }

  @Test
  void aPeerThatGivesCreditAndAcknowledgesNothingCannotFillTheHeap() throws IOException {
    channel.frame(1, 0, Long.MAX_VALUE);
    long taken = 0;

    for (int i = 0; i < 100; i++) {
      taken += stream.write(ByteBuffer.allocate(100_000));
      channel.fill(ByteBuffer.allocate(200_000));
    }

    assertEquals(1 << 20, taken);
  }
}
