package io.weft.rendezvous;

import java.io.InterruptedIOException;
import java.time.Duration;

/** The waits of the rendezvous's own threads, which are interrupted to end them. */
final class Threads {
  private Threads() {}

  static void sleep(Duration time) throws InterruptedIOException {
    try {
      if (time.isPositive()) {
        Thread.sleep(time);
      }
    } catch (InterruptedException e) {
      throw closing();
    }
  }

  /** Keeps the interrupt that ended a wait, and returns the exception that reports it. */
  static InterruptedIOException closing() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("the rendezvous is closing");
  }

  /** Waits for a thread that has been told to end. An interrupt is kept for later. */
  static void join(Thread thread) {
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
