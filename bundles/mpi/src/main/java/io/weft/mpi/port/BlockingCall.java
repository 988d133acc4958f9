package io.weft.mpi.port;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.MpiEngine;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * Runs blocking work on another thread, so that the calling thread continues to make progress for
 * the other ranks.
 */
final class BlockingCall {
  private BlockingCall() {}

  /** Returns the work's result. An I/O error becomes a fault that starts with {@code what}. */
  static <T> T run(MpiEngine engine, ErrorClass error, String what, Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.startVirtual(
        "weft-mpi-call",
        () -> {
          task.run();
          engine.progress().wake();
        });
    try {
      engine.progress().await(task::isDone);
    } finally {
      task.cancel(true);
    }
    if (task.state() == Future.State.SUCCESS) {
      return task.resultNow();
    }
    Throwable cause = task.exceptionNow();
    throw new Fault(error, Text.printable(what + ": " + Text.reason(cause)), cause);
  }
}
