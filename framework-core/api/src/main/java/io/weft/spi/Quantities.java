package io.weft.spi;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations and sizes as people write them. */
public final class Quantities {
  private static final Pattern QUANTITY =
      Pattern.compile("([0-9]{1,12}(?:\\.[0-9]{1,9})?) *([a-z]*)");

  private Quantities() {}

  /**
   * Reads {@code 500ms}, {@code 30s}, {@code 5m}, {@code 12h}, {@code 30d}, {@code 2w}, {@code 1y}
   * or {@code 0}.
   *
   * @throws IllegalArgumentException for anything else
   */
  public static Duration duration(String text) {
    Matcher matcher = match(text);
    if (matcher.matches()) {
      double number = Double.parseDouble(matcher.group(1));
      long unitMillis =
          switch (matcher.group(2)) {
            case "ms" -> 1;
            case "s" -> 1000;
            case "m", "min" -> 60_000;
            case "h" -> 3_600_000;
            case "d" -> 86_400_000;
            case "w" -> 7 * 86_400_000L;
            case "y" -> 365 * 86_400_000L;
            case "" -> number == 0 ? 1 : 0;
            default -> 0;
          };
      if (unitMillis > 0) {
        return Duration.ofMillis(Math.round(number * unitMillis));
      }
    }
    throw new IllegalArgumentException(
        "bad duration \"" + text + "\": expected a number and ms, s, m, h, d, w or y, as in 30s");
  }

  /**
   * Reads a number of bytes: {@code 100}, {@code 64k}, {@code 1MiB} or {@code 5G}. All units are
   * powers of 1024.
   *
   * @throws IllegalArgumentException for anything else
   */
  public static long size(String text) {
    Matcher matcher = match(text);
    if (matcher.matches()) {
      int shift =
          switch (matcher.group(2)) {
            case "", "b" -> 0;
            case "k", "kb", "kib" -> 10;
            case "m", "mb", "mib" -> 20;
            case "g", "gb", "gib" -> 30;
            default -> -1;
          };
      if (shift >= 0) {
        return Math.round(Double.parseDouble(matcher.group(1)) * (1L << shift));
      }
    }
    throw new IllegalArgumentException(
        "bad size \"" + text + "\": expected a number of bytes, or one with k, m or g, as in 64k");
  }

  private static Matcher match(String text) {
    return QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
  }
}
