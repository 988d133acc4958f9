package io.weft.bootstrap;

import io.weft.internal.limit.Backoff;
import java.time.Duration;

/**
 * The timeouts and intervals of a node's connection to its rendezvous. They determine the load of a
 * large grid.
 */
public final class BootstrapTiming {
  /** How long a node waits for a connection to one address, and as long again for its handshake. */
  public static final Duration DIAL_TIME = Duration.ofSeconds(10);

  /** How long it waits for the answer to a request. */
  public static final Duration ANSWER_TIME = Duration.ofSeconds(15);

  /** The time between its pings. */
  public static final Duration PING_EVERY = Duration.ofSeconds(14);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(3);

  private BootstrapTiming() {}

  /** Returns the pauses between the attempts of a node that waits for its first registration. */
  public static Backoff joining() {
    return new Backoff(Duration.ofMillis(50), LONGEST_PAUSE);
  }

  /** Returns the pauses that come before each attempt to rejoin. */
  public static Backoff rejoining() {
    return new Backoff(Duration.ofMillis(200), LONGEST_PAUSE);
  }
}
