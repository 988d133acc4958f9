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
    Stripes stripes = new Stripes(1 << 22, () -> clock.addAndGet(50_000_000));
    List<Stripes.Lane> lanes = List.of(stripes.newLane(0), stripes.newLane(1));
    ByteBuffer out = ByteBuffer.allocate(4096);
    Playback.frames(
        input,
        lanes.getFirst(),
        _ -> {
          stripes.write(ByteBuffer.allocate(10));
          stripes.tick();
          stripes.takeDue();
          lanes.forEach(lane -> lane.fill(out.clear()));
          stripes.inbox.read(ByteBuffer.allocate(16));
          assertTrue(stripes.inbox.received() <= input.length);
        });
  }
}
