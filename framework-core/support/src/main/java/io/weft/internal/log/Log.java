package io.weft.internal.log;

import io.weft.internal.text.Text;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * A module's log, which writes through {@link BoundedLog}. Creating one loads no logging class, so
 * it can be a static field without slowing start-up.
 */
public final class Log {
  private final String name;
  private final boolean sanitizing;

  private Log(String name, boolean sanitizing) {
    this.name = name;
    this.sanitizing = sanitizing;
  }

  /** Returns a log for the {@link System.Logger} of that name. */
  public static Log named(String name) {
    return new Log(name, false);
  }

  /** Returns a log whose messages may quote a peer, so each passes {@link Text#printable}. */
  public static Log sanitizing(String name) {
    return new Log(name, true);
  }

  public void debug(String message) {
    log(Level.DEBUG, message, null);
  }

  public void debug(String message, Throwable cause) {
    log(Level.DEBUG, message, cause);
  }

  public void info(String message) {
    log(Level.INFO, message, null);
  }

  public void warn(String message) {
    log(Level.WARNING, message, null);
  }

  public void error(String message, Throwable cause) {
    log(Level.ERROR, message, cause);
  }

  public void log(Level level, String message, @Nullable Throwable cause) {
    System.Logger logger = BoundedLog.named(name);
    if (logger.isLoggable(level)) {
      logger.log(level, sanitizing ? Text.printable(message) : message, cause);
    }
  }
}
