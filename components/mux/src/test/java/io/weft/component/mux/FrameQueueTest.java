package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.support.flow.Frames;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FrameQueueTest {
  @Test
  void streamsTakeTurnsAndCreditGoesFirst() {
    FrameQueue queue = new FrameQueue();
    for (long stream = 1; stream <= 3; stream++) {
      keepBusy(queue, stream);
    }
    queue.putUrgent(1, 9, 100);

    List<Long> order = Stream.generate(() -> queue.take().getLong(1)).limit(7).toList();

    assertEquals(List.of(9L, 1L, 2L, 3L, 1L, 2L, 3L), order);
  }

  private static void keepBusy(FrameQueue queue, long stream) {
    queue.putData(
        stream,
        ByteBuffer.allocate(Frames.MAX_DATA_BYTES),
        Frames.MAX_DATA_BYTES,
        () -> keepBusy(queue, stream));
  }
}
