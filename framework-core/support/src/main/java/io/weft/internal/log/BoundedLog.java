package io.weft.internal.log;

import io.weft.spi.Secrets;
import java.util.HashMap;
import java.util.Map;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/**
 * A {@link System.Logger} that rate-limits each level separately, so that no peer can fill a disk
 * and no flood of debug lines hides a warning. It redacts secrets. It looks up the real logger on
 * first use, so a run that logs nothing never loads one.
 */
public final class BoundedLog implements System.Logger {
  /** For each logger and level, in {@link LogRateLimiter#PERIOD}. */
  static final int LINES_PER_PERIOD = 200;

  private static final Map<String, BoundedLog> ALL = new HashMap<>();

  private final String name;
  private volatile System.@Nullable Logger target;

  // Guarded by this.
  private final Map<Level, LogRateLimiter> limiters = new HashMap<>();

  private BoundedLog(String name) {
    this.name = name;
  }

  /** Stands in for {@link System#getLogger(String)}. Callers that use one name share its bound. */
  public static synchronized System.Logger named(String name) {
    ALL.putIfAbsent(name, new BoundedLog(name));
    return ALL.get(name);
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public boolean isLoggable(Level level) {
    return target().isLoggable(level);
  }

  @Override
  public void log(
      Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable thrown) {
    if (isLoggable(level) && limiter(level).tryAcquire()) {
      target().log(level, bundle, Secrets.redact(message), thrown);
    }
  }

  @Override
  public void log(
      Level level, @Nullable ResourceBundle bundle, String format, Object @Nullable ... values) {
    if (isLoggable(level) && limiter(level).tryAcquire()) {
      target().log(level, bundle, Secrets.redact(format), values);
    }
  }

  private synchronized LogRateLimiter limiter(Level level) {
    return limiters.computeIfAbsent(
        level, _ -> new LogRateLimiter(LINES_PER_PERIOD, count -> reportSuppressed(level, count)));
  }

  private void reportSuppressed(Level level, long count) {
    target()
        .log(
            level,
            "%s more lines of this level were left out in the last %s s"
                .formatted(count, LogRateLimiter.PERIOD.toSeconds()));
  }

  private System.Logger target() {
    System.Logger found = target;
    if (found == null) {
      found = System.getLogger(name);
      target = found;
    }
    return found;
  }
}
