package io.weft.component.parallel;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.fuzz.Playback;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Feeds frames to one lane of a stream that is being read and written. */
public final class ParallelProbe {
  private ParallelProbe() {}

  public static void read(byte[] input) throws Exception {
    AtomicLong clock = new AtomicLong();
    StripedStream stream = new StripedStream(1 << 22, () -> clock.addAndGet(50_000_000));
    List<StripedStream.Lane> lanes = List.of(stream.newLane(0), stream.newLane(1));
    ByteBuffer out = ByteBuffer.allocate(4096);
    Playback.frames(
        input,
        lanes.getFirst(),
        _ -> {
          stream.write(ByteBuffer.allocate(10));
          stream.tick();
          stream.takeDue();
          lanes.forEach(lane -> lane.fill(out.clear()));
          stream.inbox.read(ByteBuffer.allocate(16));
          assertTrue(stream.inbox.received() <= input.length);
        });
  }
}
