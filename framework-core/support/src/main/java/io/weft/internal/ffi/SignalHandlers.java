package io.weft.internal.ffi;

import io.weft.support.foreign.Function;
import java.util.function.Supplier;

/**
 * Undoes what a library does to signal handlers. The JVM needs its own: it takes a {@code SIGSEGV}
 * for each null check that fails, and runs shutdown hooks on {@code SIGTERM}.
 */
public final class SignalHandlers {
  private static final int STANDARD_SIGNALS = 32;
  private static final Function SIGACTION = Libc.function("sigaction");

  private SignalHandlers() {}

  /** Runs {@code call}, and then puts back each handler that has changed. */
  public static synchronized <T> T guard(Supplier<T> call) {
    try (NativeMemory memory = new NativeMemory()) {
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
          if (NativeMemory.readWord(after) != NativeMemory.readWord(before[signal])) {
            SIGACTION.call(signal, before[signal], 0);
          }
        }
      }
    }
  }
}
