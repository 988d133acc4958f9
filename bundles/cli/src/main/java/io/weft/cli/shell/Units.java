package io.weft.cli.shell;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;

/** Formats measurements to three digits, in ASCII and the same in every locale. */
public final class Units {
  private static final MathContext DIGITS = new MathContext(3);

  private Units() {}

  /** Writes a time in us, ms or s. */
  public static String time(Duration time) {
    return time((double) time.toNanos());
  }

  /** Writes a time in us, ms or s. */
  public static String time(double nanos) {
    return scale(nanos / 1000, "us", "ms", "s");
  }

  /** Writes a size in powers of 1,000. */
  public static String size(double bytes) {
    return scale(bytes, "B", "kB", "MB", "GB", "TB");
  }

  public static String rate(double bytesPerSecond) {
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
