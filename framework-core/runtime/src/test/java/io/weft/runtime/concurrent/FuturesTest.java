package io.weft.runtime.concurrent;

import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.runtime.connection.AsyncCallQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class FuturesTest {
  private final Error error = new LinkageError("of a plug-in");

  private int fail() {
    throw error;
  }

  private static Throwable failureOf(Future<?> future) {
    return assertThrows(ExecutionException.class, future::get).getCause();
  }

  @Test
  void anErrorInACallReachesWhoeverWaits() {
    assertSame(error, failureOf(Futures.call("test", this::fail, _ -> {})));
    assertSame(error, failureOf(new AsyncCallQueue().submit(this::fail, () -> {})));
  }
}
