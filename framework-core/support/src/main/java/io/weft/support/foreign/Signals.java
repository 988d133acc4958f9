package io.weft.support.foreign;

import java.util.function.Supplier;

/**
 * Undoes what a library does to signal handlers. The JVM needs its own: it takes a {@code SIGSEGV}
 * for each null check that fails, and runs shutdown hooks on {@code SIGTERM}.
 */
public final class Signals {
  private static final int STANDARD_SIGNALS = 32;
  private static final Function SIGACTION = Libc.function("sigaction");

  private Signals() {}

  /** Runs {@code call}, and then puts back each handler that has changed. */
  public static synchronized <T> T guard(Supplier<T> call) {
    try (Memory memory = new Memory()) {
      long[] before = new long[STANDARD_SIGNALS];
      long after = memory.allocate(Libc.SIGACTION);
      for (int signal = 1; signal < STANDARD_SIGNALS; signal++) {
        before[signal] = memory.allocate(Libc.SIGACTION);
        SIGACTION.call(signal, 0, before[signal]);
      }
      try {
        return call.get();
      } finally {
        for (int signal = 1; signal < STANDARD_SIGNALS; signal++) {
          SIGACTION.call(signal, 0, after);
          // The handler is the first member.
          if (Memory.readWord(after) != Memory.readWord(before[signal])) {
            SIGACTION.call(signal, before[signal], 0);
          }
        }
      }
    }
  }
}
