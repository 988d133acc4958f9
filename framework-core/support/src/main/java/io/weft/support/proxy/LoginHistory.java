package io.weft.support.proxy;

import io.weft.ConfigException;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a proxy has answered to a node's login, since repeating a wrong one can lock the account. An
 * HTTP proxy also refuses a right one, for a destination that its rules deny to the user.
 */
final class LoginHistory implements Closeable {
  private static final Duration LASTS = Duration.ofHours(1);
  private static final int MAX_REFUSALS_IN_A_ROW = 3;
  private static final int MAX_DESTINATIONS = 16_384;

  private record Refusal(String reason, boolean everywhere, Deadline expiry) {}

  // All guarded by this. A destination that accepted the login has an empty answer.
  private final LinkedHashMap<String, Optional<Refusal>> answers = new LinkedHashMap<>();
  private @Nullable Refusal last;
  private int refusalsInARow;

  /**
   * Returns why a request must go without the login, if it must.
   *
   * @throws ConfigException if the login was lately refused for this destination
   */
  synchronized Optional<String> check(String destination) throws ConfigException {
    Optional<Refusal> refusal =
        Optional.ofNullable(last)
            .filter(Refusal::everywhere)
            .or(() -> answers.getOrDefault(destination, Optional.empty()));
    if (refusal.isPresent() && !refusal.get().expiry().expired()) {
      throw new ConfigException(refusal.get().reason());
    }
    boolean accepted = Optional.empty().equals(answers.get(destination));
    return Optional.ofNullable(last)
        .filter(latest -> !latest.expiry().expired())
        .filter(_ -> refusalsInARow >= MAX_REFUSALS_IN_A_ROW + (accepted ? 1 : 0))
        .map(Refusal::reason);
  }

  synchronized void accepted(String destination) {
    last = null;
    refusalsInARow = 0;
    note(destination, Optional.empty());
  }

  synchronized void refused(String destination, String reason, boolean everywhere) {
    if (last != null && last.expiry().expired()) {
      refusalsInARow = 0;
    }
    // Refusals that were under way together count as no more than the limit.
    boolean wasAccepted = Optional.empty().equals(answers.get(destination));
    if (wasAccepted || refusalsInARow < MAX_REFUSALS_IN_A_ROW) {
      refusalsInARow++;
    }
    last = new Refusal(reason, everywhere, Deadline.after(LASTS));
    note(destination, Optional.of(last));
  }

  private void note(String destination, Optional<Refusal> answer) {
    answers.putLast(destination, answer);
    if (answers.size() > MAX_DESTINATIONS) {
      answers.pollFirstEntry();
    }
  }

  @Override
  public void close() {}
}
