package io.weft.launcher;

import io.weft.internal.log.BoundedLog;
import io.weft.internal.text.Text;
import java.lang.System.Logger.Level;

/** Finds the logger only when there is something to say, which keeps it out of start-up. */
final class Log {
  private Log() {}

  static void warn(String message) {
    BoundedLog.named("io.weft.launcher").log(Level.WARNING, Text.printable(message));
  }

  static void debug(String message, Throwable failure) {
    BoundedLog.named("io.weft.launcher").log(Level.DEBUG, Text.printable(message), failure);
  }
}
