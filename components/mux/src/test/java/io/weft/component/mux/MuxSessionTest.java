package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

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
        MuxStream one = near.open(0, budget);
        MuxStream other = far.accept(one.number, one.firstWindow, 0, budget);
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

  @Property(seed = "1", tries = 20)
  void aMessageOpensItsStreamBeforeTheBytesThatWereSentBehindIt(@ForAll long seed)
      throws Exception {
    List<MemoryLink> pair = MemoryLink.pair(seed);
    TicketBudget budget = new TicketBudget(MEMORY * 64);
    MuxSession near = MuxSession.start(pair.getFirst());
    MuxSession far = MuxSession.start(pair.getLast());
    BlockingQueue<MuxStream> accepted = new LinkedBlockingQueue<>();
    far.receiveWith(
        message -> {
          ByteBuffer fields = ByteBuffer.wrap(message);
          try {
            accepted.add(
                far.accept(fields.getLong(), fields.getLong(), MuxStream.EARLY_CREDIT, budget));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    Random random = new Random(seed);
    byte[] early = new byte[(int) MuxStream.EARLY_CREDIT];
    random.nextBytes(early);
    try (MemoryLink _ = pair.getFirst()) {
      for (int i = 0; i < 20; i++) {
        MuxStream stream = near.open(MuxStream.EARLY_CREDIT, budget);
        ByteBuffer message = ByteBuffer.allocate(16 + random.nextInt(32_000));
        near.send(message.putLong(stream.number).putLong(stream.firstWindow).array());
        write(new BlockingLink(stream, "near"), early, seed);
      }

      for (int i = 0; i < 20; i++) {
        expect(new BlockingLink(accepted.poll(30, TimeUnit.SECONDS), "far"), early);
      }
    }
  }

  @Test
  void withNoEarlyCreditNothingIsSentUntilTheOtherEndHasTheStream() throws Exception {
    List<MemoryLink> pair = MemoryLink.pair(1);
    TicketBudget budget = new TicketBudget(MEMORY);
    MuxSession near = MuxSession.start(pair.getFirst());
    MuxSession far = MuxSession.start(pair.getLast());
    byte[] bytes = {1, 2, 3};
    try (MemoryLink _ = pair.getFirst()) {
      MuxStream one = near.open(0, budget);
      assertEquals(0, one.write(ByteBuffer.wrap(bytes)));

      MuxStream other = far.accept(one.number, one.firstWindow, 0, budget);
      write(new BlockingLink(one, "near"), bytes, 1);
      expect(new BlockingLink(other, "far"), bytes);
    }
  }

  @Test
  void messagesForALinkThatIsNotReadAreRefusedAtALimit() {
    MuxSession session = new MuxSession(MemoryLink.pair(1).getFirst());
    try {
      assertThrows(
          IOException.class,
          () -> {
            for (int i = 0; i < 1000; i++) {
              session.send(new byte[MuxSession.MAX_MESSAGE_BYTES]);
            }
          });
    } finally {
      session.ended(null);
    }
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
