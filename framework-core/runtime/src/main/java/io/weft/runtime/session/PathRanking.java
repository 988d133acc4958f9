package io.weft.runtime.session;

import io.weft.spi.Assembly;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Orders the candidate paths of one stream. A path that repeatedly fails soon after opening, as
 * behind a middlebox that cuts connections after some bytes, is ranked last for a minute.
 */
final class PathRanking {
  /** More than it takes to notice a stall that began at once. */
  private static final long SHORT_LIFE_NANOS = 8_000_000_000L;

  private static final int SHORT_LIVES_TO_GO_LAST = 3;
  private static final long LAST_FOR_NANOS = 60_000_000_000L;

  private record Failures(int inARow, long latestNanos) {}

  private final List<Assembly> preferred;
  private final LongSupplier clock;

  // Guarded by this.
  private final Map<Assembly, Failures> failures = new HashMap<>();
  private @Nullable Assembly current;
  private long sinceNanos;

  PathRanking(List<Assembly> preferred, LongSupplier clock) {
    this.preferred = preferred;
    this.clock = clock;
  }

  synchronized void movedTo(Assembly stack) {
    current = stack;
    sinceNanos = clock.getAsLong();
  }

  /** Records trouble on the path that it last moved to. */
  synchronized void failed() {
    long now = clock.getAsLong();
    if (current != null && now - sinceNanos < SHORT_LIFE_NANOS) {
      failures.merge(
          current, new Failures(1, now), (old, _) -> new Failures(old.inARow() + 1, now));
    } else {
      failures.remove(current);
    }
    current = null;
  }

  synchronized List<Assembly> ranked() {
    return preferred.stream().sorted(Comparator.comparing(this::goesLast)).toList();
  }

  private synchronized boolean goesLast(Assembly stack) {
    Failures known = failures.get(stack);
    return known != null
        && known.inARow() >= SHORT_LIVES_TO_GO_LAST
        && clock.getAsLong() - known.latestNanos() < LAST_FOR_NANOS;
  }
}
