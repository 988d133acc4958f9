package io.weft.launcher;

import io.weft.support.Text;
import java.lang.System.Logger.Level;

/** Finds the logger only when there is something to say, which keeps it out of start-up. */
final class Log {
  private Log() {}

  static void warn(String message) {
    System.getLogger("io.weft.launcher").log(Level.WARNING, Text.printable(message));
  }

  static void debug(String message, Throwable failure) {
    System.getLogger("io.weft.launcher").log(Level.DEBUG, Text.printable(message), failure);
  }
}
