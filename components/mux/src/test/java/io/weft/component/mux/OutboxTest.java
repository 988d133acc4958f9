package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.support.flow.Frames;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutboxTest {
  @Test
  void streamsTakeTurnsAndCreditGoesFirst() {
    Outbox outbox = new Outbox();
    for (long stream = 1; stream <= 3; stream++) {
      keepBusy(outbox, stream);
    }
    outbox.putUrgent(1, 9, 100);

    List<Long> order = Stream.generate(() -> outbox.take().getLong(1)).limit(7).toList();

    assertEquals(List.of(9L, 1L, 2L, 3L, 1L, 2L, 3L), order);
  }

  private static void keepBusy(Outbox outbox, long stream) {
    outbox.putData(
        stream,
        ByteBuffer.allocate(Frames.MAX_DATA_BYTES),
        Frames.MAX_DATA_BYTES,
        () -> keepBusy(outbox, stream));
  }
}
