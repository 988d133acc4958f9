package io.weft.runtime;

import io.weft.ConnectFailedException;
import io.weft.ConnectFailedException.Reason;
import io.weft.ServiceListing;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Futures;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Asks many nodes for their services in parallel, for a limited time. */
final class ServiceSurvey {
  private static final int MAX_PARALLEL = 64;

  /** After this time, a silent node no longer counts as one of those. */
  private static final Duration HEAD_START = Duration.ofSeconds(1);

  interface Query {
    List<String> ask(String node) throws IOException;
  }

  private ServiceSurvey() {}

  static ServiceListing run(List<String> nodes, Duration timeout, Query query)
      throws InterruptedIOException {
    Deadline deadline = Deadline.after(timeout);
    Semaphore slots = new Semaphore(MAX_PARALLEL);
    Map<String, CompletableFuture<List<String>>> asked = new HashMap<>();
    try {
      for (String node : nodes) {
        if (deadline.expired()
            || !slots.tryAcquire(deadline.remainingNanos(), TimeUnit.NANOSECONDS)) {
          break;
        }
        CompletableFuture<List<String>> answer =
            Futures.call("weft-services", () -> query.ask(node), _ -> {});
        asked.put(node, answer);
        Futures.whenDone(
            answer.copy().orTimeout(HEAD_START.toNanos(), TimeUnit.NANOSECONDS), slots::release);
      }
      for (CompletableFuture<List<String>> answer : asked.values()) {
        Futures.await(answer, deadline);
      }
      return collect(nodes, asked);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } finally {
      asked.values().forEach(answer -> answer.cancel(true));
    }
  }

  private static ServiceListing collect(
      List<String> nodes, Map<String, CompletableFuture<List<String>>> asked) {
    SortedMap<String, List<String>> byNode = new TreeMap<>();
    SortedMap<String, String> unanswered = new TreeMap<>();
    for (String node : nodes) {
      CompletableFuture<List<String>> answer = asked.get(node);
      if (answer == null) {
        unanswered.put(node, "the time ran out before it was asked");
      } else if (!answer.isDone()) {
        unanswered.put(node, "it did not answer in time");
      } else if (!answer.isCompletedExceptionally()) {
        byNode.put(node, answer.resultNow());
      } else if (failedWith(answer, Reason.REFUSED)) {
        byNode.put(node, List.of());
      } else if (!failedWith(answer, Reason.NO_SUCH_NODE)) { // That one has left meanwhile.
        unanswered.put(node, Text.reason(answer.exceptionNow()));
      }
    }
    return new ServiceListing(byNode, unanswered);
  }

  private static boolean failedWith(CompletableFuture<?> answer, Reason reason) {
    return answer.exceptionNow() instanceof ConnectFailedException failure
        && failure.reason() == reason;
  }
}
