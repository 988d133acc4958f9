package io.weft.spi;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A named value that a component accepts, and its bounds. */
public final class Attribute {
  private final String name;
  private final String summary;
  private final String validValues;
  private final Predicate<String> check;
  private final @Nullable String defaultValue;
  private final UnaryOperator<String> mask;

  private Attribute(
      String name,
      String summary,
      String validValues,
      Predicate<String> check,
      @Nullable String defaultValue,
      UnaryOperator<String> mask) {
    this.name = Assembly.checkWord("attribute name", name);
    this.summary = summary;
    this.validValues = validValues;
    this.check = check;
    this.defaultValue = defaultValue;
    this.mask = mask;
  }

  /**
   * Declares a value with a form of its own.
   *
   * @param validValues completes "expected ..." in an error
   * @param check returns false or throws {@link IllegalArgumentException} for a bad value
   */
  public static Attribute of(
      String name, String summary, String validValues, Predicate<String> check) {
    return new Attribute(name, summary, validValues, check, null, UnaryOperator.identity());
  }

  /** Declares a whole number from {@code min} to {@code max}. */
  public static Attribute number(String name, String summary, long min, long max) {
    return of(
        name,
        summary,
        "a whole number from " + min + " to " + max,
        text -> Long.parseLong(text) >= min && Long.parseLong(text) <= max);
  }

  /** Declares a {@linkplain Quantities#duration duration}, with bounds written as it is. */
  public static Attribute duration(String name, String summary, String min, String max) {
    return between(name, summary, "a duration", Quantities::duration, min, max);
  }

  /** Declares a {@linkplain Quantities#size size}, with bounds written as it is. */
  public static Attribute size(String name, String summary, String min, String max) {
    return between(name, summary, "a size", Quantities::size, min, max);
  }

  private static <T extends Comparable<T>> Attribute between(
      String name,
      String summary,
      String what,
      Function<String, T> parser,
      String min,
      String max) {
    T least = parser.apply(min);
    T most = parser.apply(max);
    return of(
        name,
        summary,
        what + " from " + min + " to " + max,
        text ->
            parser.apply(text).compareTo(least) >= 0 && parser.apply(text).compareTo(most) <= 0);
  }

  /** Declares one of a few words. */
  public static Attribute choice(String name, String summary, String... choices) {
    return of(name, summary, "one of " + String.join(", ", choices), List.of(choices)::contains);
  }

  /** Returns a copy that has this value when none is given. */
  public Attribute withDefault(String value) {
    if (!accepts(value)) {
      throw new IllegalArgumentException(
          "the default of " + name + " is " + value + "; expected " + validValues);
    }
    return new Attribute(name, summary, validValues, check, value, mask);
  }

  /**
   * Returns a copy for a setting that holds a secret.
   *
   * @param newMask gives what messages show in place of a value, be it valid or not
   */
  public Attribute withMask(UnaryOperator<String> newMask) {
    return new Attribute(name, summary, validValues, check, defaultValue, newMask);
  }

  /** Returns {@code value} as messages may show it. */
  public String shown(String value) {
    return mask.apply(value);
  }

  /** Returns whether {@code value} is valid. */
  public boolean accepts(String value) {
    try {
      return check.test(value);
    } catch (IllegalArgumentException malformed) {
      return false;
    }
  }

  /** Returns its name. */
  public String name() {
    return name;
  }

  /** Returns one sentence about it. */
  public String summary() {
    return summary;
  }

  /** Describes the valid values. */
  public String validValues() {
    return validValues;
  }

  /** Returns its value when none is given. */
  public Optional<String> defaultValue() {
    return Optional.ofNullable(defaultValue);
  }
}
