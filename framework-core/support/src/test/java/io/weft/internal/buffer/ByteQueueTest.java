package io.weft.internal.buffer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ByteQueueTest {
  @Property(seed = "1", tries = 200)
  void itHoldsWhatWasPutAndNotDropped(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] stream = new byte[300_000];
    random.nextBytes(stream);
    ByteBuffer source = ByteBuffer.wrap(stream);
    ByteQueue queue = new ByteQueue();

    for (int dropped = 0; source.hasRemaining(); ) {
      queue.put(source, size(random, source.remaining()));
      int held = source.position() - dropped;
      assertEquals(held, queue.size());
      int skipped = size(random, held);
      ByteBuffer copy = ByteBuffer.allocate(size(random, held - skipped));
      queue.copy(skipped, copy, copy.capacity());
      assertEquals(ByteBuffer.wrap(stream, dropped + skipped, copy.capacity()), copy.flip());
      int drop = size(random, held);
      queue.drop(drop);
      dropped += drop;
    }
  }

  /** Favours the edges of chunks. */
  private static int size(Random random, int most) {
    int[] sizes = {0, 1, 16_383, 16_384, 16_385, 32_768, random.nextInt(50_000)};
    return Math.min(most, sizes[random.nextInt(sizes.length)]);
  }
}
