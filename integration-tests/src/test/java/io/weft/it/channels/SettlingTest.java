package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Attempt;
import io.weft.Choice;
import io.weft.Connection;
import io.weft.Explanation;
import io.weft.Listener;
import io.weft.Node;
import io.weft.spi.Descriptor;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The rules offer three stacks: one that a test can break, one that it holds back, and the relay.
 */
class SettlingTest extends OnOpenGrid {
  private static final String STACKS = "fickle/tcp slow/tcp tls/relay";

  private final AtomicBoolean broken = new AtomicBoolean();
  private final AtomicInteger fickleTries = new AtomicInteger();
  private final AtomicInteger slowTries = new AtomicInteger();
  private final CountDownLatch opened = new CountDownLatch(1);
  private Node a;

  @BeforeEach
  void letTheFirstStackWinForTheSite() throws IOException {
    MadeComponents components = new MadeComponents(grid.join("first.lyon"));
    components.register(
        Descriptor.Kind.FILTER,
        "fickle",
        (setup, deadline) -> {
          fickleTries.addAndGet(setup.initiator() ? 1 : 0);
          if (broken.get() && setup.initiator()) {
            throw new IOException("it is broken");
          }
          return setup.below(deadline);
        });
    components.register(
        Descriptor.Kind.FILTER,
        "slow",
        (setup, deadline) -> {
          slowTries.addAndGet(setup.initiator() ? 1 : 0);
          try {
            opened.await();
          } catch (InterruptedException e) {
            throw new InterruptedIOException();
          }
          return setup.below(deadline);
        });
    a =
        grid.join(
            "a.lyon", "<rule use='" + STACKS + "'/><rule channel='control' use='" + STACKS + "'/>");
    assertEquals("fickle/tcp", ping(a, "first").assembly());
    grid.join("b.lyon");
    broken.set(true);
  }

  @Test
  void aConnectionStartsOnWhatWorksAndTheControlChannelMovesUnderTraffic() throws Exception {
    Connection early = ping(a, "b");
    CompletableFuture<Choice> settled = early.settled();
    assertEquals("tls/relay", early.assembly());
    assertEquals("tls/relay", early.controlAssembly());
    assertFalse(settled.isDone());

    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      CountDownLatch busy = new CountDownLatch(40);
      Callable<Boolean> connects =
          () -> {
            for (int after = 0; after < 20; after += settled.isDone() ? 1 : 0) {
              ping(a, "b", "shm").close();
              busy.countDown();
            }
            return true;
          };
      List<Future<Boolean>> callers =
          Stream.generate(() -> threads.submit(connects)).limit(4).toList();
      busy.await();
      opened.countDown();
      for (Future<Boolean> caller : callers) {
        assertTrue(caller.get());
      }
    }

    assertEquals("slow/tcp", settled.get().assembly());
    assertEquals("slow/tcp", settled.get().controlAssembly());
    assertEquals("tls/relay", echoes(early).assembly());
    assertEquals(2, grid.rendezvous.counters().relayedLinks(), "no control channel was made again");
    grid.rendezvous.close();
    assertEquals("slow/tcp", ping(a, "b").assembly());
  }

  @Test
  void laterConnectionsSkipWhatLostAndStillSayWhy() throws Exception {
    assertEquals("tls/relay", ping(a, "b").settled().get().assembly());
    int tries = fickleTries.get() + slowTries.get();

    Connection next = ping(a, "b");

    assertTrue(next.settled().isDone());
    assertEquals(tries, fickleTries.get() + slowTries.get());
    assertEquals(
        List.of("fickle: it is broken", "it was still opening when another won"),
        next.losers().stream().map(Attempt::reason).toList());
  }

  @Test
  void aWinnerThatFailsIsForgotten() throws Exception {
    opened.countDown();
    assertEquals("slow/tcp", ping(a, "first").settled().get().assembly());
    int tries = fickleTries.get();

    assertEquals("slow/tcp", ping(a, "first").assembly());
    assertEquals(tries, fickleTries.get());
  }

  @Test
  void explainTriesEveryCandidateAndTheServiceSeesNoConnection() throws Exception {
    opened.countDown();
    Listener files = grid.join("c.lyon").listen("files");

    Explanation explanation = a.explain("c", "files");

    assertEquals(Optional.of("slow/tcp"), explanation.assembly());
    assertEquals("slow/tcp", explanation.controlAssembly());
    assertEquals("rule for service * with *.*: " + STACKS, explanation.rule());
    assertEquals(
        List.of("fickle: it is broken", "", ""),
        explanation.candidates().stream().map(one -> one.failure().orElse("")).toList());
    Connection real = a.connect("c", "files");
    OpenGrid.assertCarries(real, files.accept());
  }
}
