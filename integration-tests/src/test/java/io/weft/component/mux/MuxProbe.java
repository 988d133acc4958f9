package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.fuzz.Playback;
import java.nio.ByteBuffer;

/** Feeds frames to two streams that are being read. */
public final class MuxProbe {
  private MuxProbe() {}

  public static void read(byte[] input) throws Exception {
    MuxSession session = new MuxSession(new Playback(new byte[0]));
    TicketBudget budget = new TicketBudget(1 << 20);
    try (MuxStream first = session.open(MuxStream.EARLY_CREDIT, budget);
        MuxStream second = session.accept(2, 1000, 0, budget)) {
      session.receiveWith(message -> assertTrue(message.length <= MuxSession.MAX_MESSAGE_BYTES));
      Playback.frames(
          input,
          session,
          _ -> {
            first.read(ByteBuffer.allocate(16));
            first.write(ByteBuffer.allocate(16));
            second.returnCreditIfIdle();
            assertTrue(budget.used() >= 0 && budget.used() <= 1 << 20);
          });
    } finally {
      assertEquals(0, budget.used());
    }
  }
}
