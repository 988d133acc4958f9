package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A call on a thread of its own, which has begun to wait by the time that the test has it. */
record Call<T>(Thread thread, FutureTask<T> outcome) {
  private static final Set<String> NATIVE_WAITS =
      Set.of("wait", "poll", "poll0", "read0", "write0", "accept");

  static <T> Call<T> blocked(Callable<T> body) throws InterruptedException {
    return blocked(Thread.ofPlatform().daemon(), body);
  }

  static <T> Call<T> blocked(Thread.Builder builder, Callable<T> body) throws InterruptedException {
    FutureTask<T> outcome = new FutureTask<>(body);
    Thread thread = builder.start(outcome);
    while (!rests(thread)) {
      Thread.sleep(1);
    }
    assertFalse(outcome.isDone(), "the call did not block");
    return new Call<>(thread, outcome);
  }

  private static boolean rests(Thread thread) {
    return switch (thread.getState()) {
      case WAITING, TIMED_WAITING, TERMINATED -> true;
      default ->
          Arrays.stream(thread.getStackTrace())
              .limit(1)
              .anyMatch(top -> top.isNativeMethod() && NATIVE_WAITS.contains(top.getMethodName()));
    };
  }

  T result() throws Exception {
    return outcome.get();
  }

  Throwable failure() {
    return assertThrows(ExecutionException.class, outcome::get).getCause();
  }
}
