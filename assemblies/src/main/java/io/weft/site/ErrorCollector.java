package io.weft.site;

import io.weft.ConfigException;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;

/**
 * Collects the errors of one file with their line numbers, so that the user sees them all at once.
 */
final class ErrorCollector {
  static final int MAX_REPORTED = 200;

  private record LineError(int line, String message) {}

  private final String file;
  private final List<LineError> found = new ArrayList<>();
  private int count;

  ErrorCollector(String file) {
    this.file = file;
  }

  void add(int line, String message) {
    if (++count <= MAX_REPORTED) {
      found.add(new LineError(line, message));
    }
  }

  /** Logs something that does not keep the file from opening. */
  void warn(int line, String message) {
    Log.sanitizing("io.weft").warn(file + ":" + line + ": " + message);
  }

  int count() {
    return count;
  }

  /** Adds an error that ends the reading, and returns the exception to throw. */
  ConfigException fatal(int line, String message) {
    add(line, message);
    return report();
  }

  void throwIfAny() throws ConfigException {
    if (count > 0) {
      throw report();
    }
  }

  private ConfigException report() {
    found.sort(Comparator.comparingInt(LineError::line));
    String name = Text.printable(file);
    StringJoiner lines = new StringJoiner("\n");
    for (LineError error : found) {
      lines.add(name + ":" + error.line() + ": " + Text.printable(error.message()));
    }
    if (count > found.size()) {
      lines.add(name + ": and " + (count - found.size()) + " more mistakes");
    }
    return new ConfigException(lines.toString());
  }
}
