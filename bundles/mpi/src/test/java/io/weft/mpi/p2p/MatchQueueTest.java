package io.weft.mpi.p2p;

import static io.weft.mpi.p2p.Transfer.ANY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MatchQueueTest {
  private static final class Envelope {
    final MatchQueue.Item<Envelope> item = new MatchQueue.Item<>(this);
    int source;
    int tag;

    Envelope draw(Random random, int tags, boolean wildcards) {
      source = wildcards && random.nextInt(8) == 0 ? ANY : random.nextInt(4);
      tag = wildcards && random.nextInt(16) == 0 ? ANY : 2 * random.nextInt(tags) - 4;
      return this;
    }

    boolean takes(Envelope message) {
      return (source == ANY || source == message.source) && (tag == ANY || tag == message.tag);
    }
  }

  @Property(tries = 60, seed = "15")
  void aSearchFindsWhatAScanInOrderFinds(@ForAll long seed, @ForAll boolean receives) {
    Random random = new Random(seed);
    int tags = 1 + random.nextInt(60);
    MatchQueue<Envelope> queue = receives ? MatchQueue.ofReceives() : MatchQueue.ofMessages();
    List<Envelope> model = new ArrayList<>();
    List<Envelope> removed = new ArrayList<>();
    for (int step = 0; step < 1000; step++) {
      int action = random.nextInt(10);
      if (action < (step < 500 ? 7 : 2)) {
        Envelope added = removed.isEmpty() ? new Envelope() : removed.removeLast();
        added.draw(random, tags, receives);
        queue.add(added.item, added.source, added.tag);
        model.add(added);
      } else if (action == 9 && !model.isEmpty()) {
        Envelope cancelled = model.remove(random.nextInt(model.size()));
        assertTrue(cancelled.item.remove());
        assertFalse(cancelled.item.remove());
      } else {
        Envelope wanted = new Envelope().draw(random, tags, !receives);
        Envelope first =
            model.stream()
                .filter(held -> receives ? held.takes(wanted) : wanted.takes(held))
                .findFirst()
                .orElse(null);
        assertSame(first, queue.find(wanted.source, wanted.tag));
        assertSame(first, queue.take(wanted.source, wanted.tag));
        if (model.remove(first)) {
          removed.add(first);
        }
      }
    }
    assertEquals(model, queue.members());
  }
}
