package io.weft.support.foreign;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/**
 * Restores the signal handlers that a native library replaces. The JVM needs its own: it takes a
 * {@code SIGSEGV} for each null check that fails, and runs shutdown hooks on {@code SIGTERM}.
 */
final class SignalHandlers {
  private static final int STANDARD_SIGNALS = 32;

  /** An upper bound on {@code sizeof(struct sigaction)}, which is 152 in glibc. */
  private static final int SIGACTION_BYTES = 256;

  private static final Function SIGACTION =
      new Function(Linker.nativeLinker().defaultLookup().findOrThrow("sigaction"));

  private SignalHandlers() {}

  /** Runs {@code call}, and then restores each handler that has changed. */
  static synchronized <T> T guard(Supplier<T> call) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment[] before = new MemorySegment[STANDARD_SIGNALS];
      MemorySegment after = arena.allocate(SIGACTION_BYTES, Long.BYTES);
      for (int signal = 1; signal < STANDARD_SIGNALS; signal++) {
        before[signal] = arena.allocate(SIGACTION_BYTES, Long.BYTES);
        SIGACTION.call(signal, 0, before[signal].address());
      }
      try {
        return call.get();
      } finally {
        for (int signal = 1; signal < STANDARD_SIGNALS; signal++) {
          SIGACTION.call(signal, 0, after.address());
          // The handler is the first member.
          if (after.get(JAVA_LONG, 0) != before[signal].get(JAVA_LONG, 0)) {
            SIGACTION.call(signal, before[signal].address(), 0);
          }
        }
      }
    }
  }
}
