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
import io.weft.support.dial.Calls;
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
  private static final String STACKS = "tls/fickle tls/slow tls/relay";

  private final AtomicBoolean broken = new AtomicBoolean();
  private final AtomicInteger fickleTries = new AtomicInteger();
  private final AtomicInteger slowTries = new AtomicInteger();
  private final CountDownLatch opened = new CountDownLatch(1);
  private Node a;

  @BeforeEach
  void letTheFirstStackWinOnceAndThenBreakIt() throws IOException {
    grid.join("first.lyon");
    TestComponents components = new TestComponents(grid);
    components.register(
        Descriptor.Kind.DRIVER,
        "fickle",
        (setup, deadline) -> {
          fickleTries.addAndGet(setup.initiator() ? 1 : 0);
          if (broken.get() && setup.initiator()) {
            throw new IOException("it is broken");
          }
          return setup.initiator() ? Calls.call(setup, deadline) : Calls.answer(setup, deadline);
        });
    components.register(
        Descriptor.Kind.DRIVER,
        "slow",
        (setup, deadline) -> {
          slowTries.addAndGet(setup.initiator() ? 1 : 0);
          try {
            opened.await();
          } catch (InterruptedException e) {
            throw new InterruptedIOException();
          }
          return setup.initiator() ? Calls.call(setup, deadline) : Calls.answer(setup, deadline);
        });
    a =
        grid.join(
            "a.lyon", "<rule use='" + STACKS + "'/><rule channel='control' use='" + STACKS + "'/>");
    assertEquals("tls/fickle", ping(a, "first").settled().join().assembly());
    // Starting the other bundles must not use up the 4 s in which a race settles.
    ping(a, "first", "shm").close();
    ping(a, "first", "tls/relay").close();
    grid.join("b.lyon");
    broken.set(true);
  }

  @Test
  void aConnectionStartsOnWhatWorksAndTheControlChannelMovesUnderTraffic() throws Exception {
    long linksBefore = grid.rendezvous.counters().relayedLinks();
    Connection early = ping(a, "b");
    CompletableFuture<Choice> settled = early.settled();
    assertEquals("tls/relay", early.assembly());
    assertEquals("tls/relay", early.controlAssembly());
    assertFalse(settled.isDone());

    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      CountDownLatch busy = new CountDownLatch(8);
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

    assertEquals("tls/slow", settled.get().assembly());
    assertEquals("tls/slow", settled.get().controlAssembly());
    assertEquals("tls/relay", echoes(early).assembly());
    assertEquals(
        linksBefore + 2,
        grid.rendezvous.counters().relayedLinks(),
        "no control channel was made again");
    grid.rendezvous.close();
    assertEquals("tls/slow", ping(a, "b").assembly());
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
    assertEquals("tls/slow", ping(a, "first").settled().get().assembly());
    int tries = fickleTries.get();

    assertEquals("tls/slow", ping(a, "first").assembly());
    assertEquals(tries, fickleTries.get());
  }

  @Test
  void explainTriesEveryCandidateAndTheServiceSeesNoConnection() throws Exception {
    opened.countDown();
    Listener files = grid.join("c.lyon").listen("files");

    Explanation explanation = a.explain("c", "files");

    assertEquals(Optional.of("tls/slow"), explanation.assembly());
    assertEquals("tls/slow", explanation.controlAssembly());
    assertEquals("rule for service * with *.*: " + STACKS, explanation.rule());
    assertEquals(
        List.of("fickle: it is broken", "", ""),
        explanation.candidates().stream().map(one -> one.failure().orElse("")).toList());
    Connection real = a.connect("c", "files");
    OpenGrid.assertCarries(real, files.accept());
  }
}
