package io.weft.cli.shell;

import io.weft.internal.text.Text;
import io.weft.spi.Secrets;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;

/**
 * Prints results to standard output and everything else to standard error. It redacts secrets and
 * escapes control characters.
 */
public final class Terminal {
  private Terminal() {}

  /** Prints a line of the result. */
  public static void result(String text) {
    System.out.println(printable(text));
  }

  /** Prints a status message. */
  public static void note(String text) {
    System.err.println(printable(text));
  }

  /** Prints an error message. */
  public static void error(String text) {
    note("weft: " + text);
  }

  /** Prints a stack trace. */
  public static void trace(Throwable failure) {
    StringWriter text = new StringWriter();
    failure.printStackTrace(new PrintWriter(text));
    note(text.toString().replace("\t", "    "));
  }

  /** Describes a failure, also where the JDK's message is only a path. */
  public static String explain(Throwable failure) {
    String reason = Text.reason(failure);
    return switch (failure) {
      case FileSystemException e when e.getReason() == null ->
          reason + FileErrors.kind(e).map(": "::concat).orElse("");
      case IOException e when e.getCause() instanceof OutOfMemoryError cause -> explain(cause);
      case IOException _, IllegalArgumentException _ -> reason;
      case OutOfMemoryError _ ->
          "out of memory or threads (%s): raise -Xmx in WEFT_JAVA_OPTS, or the limit that was reached: %s, or the cgroup's memory.max or pids.max"
              .formatted(reason, System.getProperty("weft.limits", "ulimit -v, -d or -u"));
      default -> "unexpected " + failure + " (--verbose shows where)";
    };
  }

  /**
   * Returns whether standard error is a terminal, which {@link System#console} does not tell.
   * {@code /dev/null} counts as one too, which is harmless.
   */
  public static boolean errorIsTerminal() {
    try {
      int mode = (Integer) Files.getAttribute(Path.of("/dev/stderr"), "unix:mode");
      return (mode & 0170000) == 0020000 && !"dumb".equals(System.getenv("TERM"));
    } catch (IOException | UnsupportedOperationException | IllegalArgumentException unknown) {
      return false;
    }
  }

  private static String printable(String text) {
    StringJoiner lines = new StringJoiner(System.lineSeparator());
    for (String line : Secrets.redact(text).lines().toList()) {
      lines.add(Text.printable(line));
    }
    return lines.toString();
  }
}
