package io.weft.cli.shell;

import io.weft.internal.text.Text;
import java.text.MessageFormat;
import java.util.Locale;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/** Writes {@link System.Logger} output as short lines on standard error. */
public final class ConsoleLog extends System.LoggerFinder {
  /** The logger that reports the reason for a long wait, which is shown on a terminal. */
  private static final String WAITS = "io.weft.wait";

  private static volatile boolean verbose;
  private static volatile boolean silent;

  /** Called by {@link java.util.ServiceLoader}. */
  public ConsoleLog() {}

  /** Adds Weft's debug messages, and stack traces. */
  public static void setVerbose(boolean on) {
    verbose = on;
  }

  /** Tells whether the user has asked for debug messages. */
  public static boolean isVerbose() {
    return verbose;
  }

  /** Prints a debug message without the start-up time of {@link System#getLogger}. */
  public static void debug(String message) {
    if (verbose && !silent) {
      Terminal.note("debug: " + message);
    }
  }

  /** Drops all messages from now on. */
  public static void silence() {
    silent = true;
  }

  @Override
  public System.Logger getLogger(String name, Module module) {
    return new Lines(name);
  }

  private record Lines(String name) implements System.Logger {
    @Override
    public String getName() {
      return name;
    }

    @Override
    public boolean isLoggable(Level level) {
      boolean debug =
          (verbose && name.startsWith("io.weft"))
              || (name.equals(WAITS) && Terminal.errorIsTerminal());
      Level least = debug ? Level.DEBUG : Level.INFO;
      return !silent && level != Level.OFF && level.getSeverity() >= least.getSeverity();
    }

    @Override
    public void log(
        Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable thrown) {
      if (!isLoggable(level)) {
        return;
      }
      String prefix =
          switch (level) {
            case ERROR -> "error: ";
            case WARNING -> "warning: ";
            case INFO -> "";
            default -> name.equals(WAITS) ? "" : "debug: ";
          };
      Terminal.note(prefix + message + (thrown == null ? "" : ": " + Text.reason(thrown)));
      if (thrown != null && verbose) {
        Terminal.trace(thrown);
      }
    }

    @Override
    public void log(
        Level level, @Nullable ResourceBundle bundle, String format, Object @Nullable ... values) {
      if (isLoggable(level)) {
        boolean plain = values == null || values.length == 0;
        log(
            level,
            bundle,
            plain ? format : new MessageFormat(format, Locale.ROOT).format(values),
            (Throwable) null);
      }
    }
  }
}
