package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.spi.Watch;
import io.weft.support.flow.FrameTransport;
import io.weft.support.flow.Frames;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FrameQueueTest {
  private static final int LENGTH = 100;

  /** Has room up to the limit of its buffer. */
  private static final class Sink implements FrameTransport {
    final ByteBuffer bytes = ByteBuffer.allocate(10_000).limit(0);

    @Override
    public int room() {
      return bytes.remaining();
    }

    @Override
    public void put(ByteBuffer head, ByteBuffer body, int count) {
      bytes.put(head).put(body.slice(body.position(), count));
      body.position(body.position() + count);
    }

    @Override
    public void start() {}

    @Override
    public void send() {}

    @Override
    public void sendSoon() {}

    @Override
    public void awaitedBy(Watch watch) {}

    @Override
    public void close() {}
  }

  private final Sink sink = new Sink();
  private final FrameQueue queue = new FrameQueue(sink);

  @Test
  void streamsTakeTurnsAndCreditGoesFirstButNeverInsideAFrame() throws IOException {
    for (long stream = 1; stream <= 3; stream++) {
      keepBusy(stream);
    }
    queue.putUrgent(1, 8, 100);
    sink.bytes.limit(50);
    queue.drain();
    queue.putUrgent(1, 9, 100);
    sink.bytes.limit(2 * Frames.HEADER_BYTES + 6 * (Frames.HEADER_BYTES + LENGTH));

    assertEquals(0, queue.tryPutData(4, ByteBuffer.allocate(1), 1), "it would jump the queue");
    queue.drain();

    assertEquals(List.of(8L, 1L, 9L, 2L, 3L, 1L, 2L, 3L), streamsOfTheFrames());
  }

  private void keepBusy(long stream) {
    queue.queueData(stream, ByteBuffer.allocate(LENGTH), LENGTH, () -> keepBusy(stream));
  }

  private List<Long> streamsOfTheFrames() throws IOException {
    List<Long> order = new ArrayList<>();
    new Frames()
        .split(
            sink.bytes.flip(),
            new Frames.Handler() {
              @Override
              public void frame(int type, long stream, long value) {
                order.add(stream);
              }

              @Override
              public void data(long stream, int before, ByteBuffer piece) {
                order.add(stream);
              }
            });
    return order;
  }
}
