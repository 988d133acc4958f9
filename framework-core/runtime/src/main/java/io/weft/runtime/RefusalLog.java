package io.weft.runtime;

import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.time.Duration;

/** Warns of refused peers. One connect proposes several stacks, so it leaves out quick repeats. */
final class RefusalLog {
  private static final Duration REPEAT_AFTER = Duration.ofSeconds(10);

  // Guarded by this.
  private String last = "";
  private Deadline quietUntil = Deadline.NONE;

  synchronized void warn(String message) {
    if (!message.equals(last) || quietUntil.expired()) {
      last = message;
      quietUntil = Deadline.after(REPEAT_AFTER);
      Log.warn(Text.printable(message));
    }
  }
}
