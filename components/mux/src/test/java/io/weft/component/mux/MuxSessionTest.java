package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MuxSessionTest {
  private static final long MEMORY = 4 << 20;

  @Property(seed = "1", tries = 30)
  void streamsArriveWholeBesideOneThatIsNeverReadAndGiveTheirMemoryBack(@ForAll long seed)
      throws Exception {
    Random random = new Random(seed);
    List<MemoryLink> pair = MemoryLink.pair(seed);
    MuxSession near = MuxSession.start(pair.getFirst());
    MuxSession far = MuxSession.start(pair.getLast());
    TicketBudget budget = new TicketBudget(MEMORY);
    List<BlockingLink> links = new ArrayList<>();
    List<Future<?>> tasks = new ArrayList<>();
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
        MemoryLink _ = pair.getFirst()) {
      for (int number = 0, streams = 2 + random.nextInt(6); number < streams; number++) {
        MuxStream one = near.add(number, budget);
        MuxStream other = far.add(number, budget);
        one.begin(other.firstWindow);
        other.begin(one.firstWindow);
        links.addAll(List.of(new BlockingLink(one, "near"), new BlockingLink(other, "far")));
      }
      Future<?> stalled =
          threads.submit(() -> write(links.getFirst(), new byte[(int) MEMORY], seed));
      for (int i = 2; i < links.size(); i++) {
        byte[] bytes = new byte[random.nextInt(1 << random.nextInt(21))];
        random.nextBytes(bytes);
        BlockingLink from = links.get(i);
        BlockingLink to = links.get(i ^ 1);
        tasks.add(threads.submit(() -> write(from, bytes, seed)));
        tasks.add(threads.submit(() -> expect(to, bytes)));
      }
      try {
        for (Future<?> task : tasks) {
          task.get(60, TimeUnit.SECONDS);
        }
        assertFalse(stalled.isDone());
        assertTrue(budget.used() <= MEMORY);
      } finally {
        links.forEach(BlockingLink::close);
      }
    }
    assertEquals(0, budget.used());
  }

  private static boolean write(BlockingLink link, byte[] bytes, long seed) throws IOException {
    Random random = new Random(seed);
    for (int at = 0, count; at < bytes.length; at += count) {
      count = Math.min(bytes.length - at, 1 + random.nextInt(1 << random.nextInt(19)));
      link.write(ByteBuffer.wrap(bytes, at, count), Deadline.NONE);
    }
    link.closeWrite(Deadline.NONE, BlockingLink.NO_TIMEOUT);
    return true;
  }

  private static boolean expect(BlockingLink link, byte[] bytes) throws IOException {
    ByteBuffer got = ByteBuffer.allocate(bytes.length);
    link.readFully(got, Deadline.NONE);
    assertArrayEquals(bytes, got.array());
    assertEquals(-1, link.read(ByteBuffer.allocate(1), Deadline.NONE));
    return true;
  }
}
