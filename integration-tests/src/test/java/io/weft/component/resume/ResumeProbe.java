package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.fuzz.Playback;
import java.nio.ByteBuffer;

/** Feeds frames to a stream that is being read and written. */
public final class ResumeProbe {
  private ResumeProbe() {}

  public static void read(byte[] input) throws Exception {
    Ledger ledger = new Ledger(1 << 20);
    Ledger.Leg leg = ledger.newLeg();
    ledger.write(ByteBuffer.allocate(100));
    Playback.frames(
        input,
        leg,
        _ -> {
          ledger.write(ByteBuffer.allocate(10));
          leg.fill(ByteBuffer.allocate(100));
          ledger.inbox.read(ByteBuffer.allocate(16));
          assertTrue(ledger.inbox.received() <= input.length);
        });
  }
}
