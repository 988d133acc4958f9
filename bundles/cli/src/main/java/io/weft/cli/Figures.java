package io.weft.cli;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;

/** Writes measurements to three digits, in ASCII and alike in every locale. */
final class Figures {
  private static final MathContext DIGITS = new MathContext(3);

  private Figures() {}

  static String time(Duration time) {
    return time((double) time.toNanos());
  }

  static String time(double nanos) {
    return scale(nanos / 1000, "us", "ms", "s");
  }

  static String size(double bytes) {
    return scale(bytes, "B", "kB", "MB", "GB", "TB");
  }

  static String rate(double bytesPerSecond) {
    return size(bytesPerSecond) + "/s";
  }

  private static String scale(double value, String... units) {
    int unit = 0;
    while (value >= 999.5 && unit < units.length - 1) {
      value /= 1000;
      unit++;
    }
    return new BigDecimal(value, DIGITS).toPlainString() + " " + units[unit];
  }
}
