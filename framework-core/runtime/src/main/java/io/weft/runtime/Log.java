package io.weft.runtime;

import io.weft.internal.log.BoundedLog;
import java.lang.System.Logger.Level;

/** The runtime's log. The logger is looked up on first use, which a quiet run never pays for. */
final class Log {
  private Log() {}

  static void info(String message) {
    BoundedLog.named("io.weft").log(Level.INFO, message);
  }

  static void warn(String message) {
    BoundedLog.named("io.weft").log(Level.WARNING, message);
  }

  static void debug(String message, Throwable cause) {
    BoundedLog.named("io.weft").log(Level.DEBUG, message, cause);
  }

  /** Has a logger of its own, so that a program can show these and no other debug message. */
  static void waiting(String message) {
    BoundedLog.named("io.weft.wait").log(Level.DEBUG, message);
  }

  static void bug(String message, Throwable cause) {
    BoundedLog.named("io.weft").log(Level.ERROR, message, cause);
  }
}
