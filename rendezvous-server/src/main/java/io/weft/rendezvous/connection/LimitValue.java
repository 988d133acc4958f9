package io.weft.rendezvous.connection;

import java.time.Duration;

/**
 * The configured value of one limit, with what an error message needs to name that limit.
 *
 * @param number a count, bytes or milliseconds
 * @param text the value as the user wrote it
 */
public record LimitValue(String name, long number, String text) {
  /** The number of a bandwidth that is not limited. */
  public static final long UNLIMITED = Long.MAX_VALUE;

  public Duration time() {
    return Duration.ofMillis(number);
  }

  /** Appends the limit, and how to change it, to a description of what went wrong. */
  public String explain(String problem) {
    return "%s: the limit is %s=%s; change it with `weft rendezvous --limit %s=VALUE`"
        .formatted(problem, name, text, name);
  }
}
