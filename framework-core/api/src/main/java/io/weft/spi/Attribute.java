package io.weft.spi;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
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
  private final Map<String, String> withdrawn;
  private final @Nullable BiPredicate<String, String> contains;

  private Attribute(
      String name,
      String summary,
      String validValues,
      Predicate<String> check,
      @Nullable String defaultValue,
      UnaryOperator<String> mask,
      Map<String, String> withdrawn,
      @Nullable BiPredicate<String, String> contains) {
    this.name = Assembly.checkWord("attribute name", name);
    this.summary = summary;
    this.validValues = validValues;
    this.check = check;
    this.defaultValue = defaultValue;
    this.mask = mask;
    this.withdrawn = withdrawn;
    this.contains = contains;
  }

  /**
   * Declares a value with a form of its own.
   *
   * @param validValues completes "expected ..." in an error
   * @param check returns false or throws {@link IllegalArgumentException} for a bad value
   */
  public static Attribute of(
      String name, String summary, String validValues, Predicate<String> check) {
    return new Attribute(
        name, summary, validValues, check, null, UnaryOperator.identity(), Map.of(), null);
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
    return new Attribute(name, summary, validValues, check, value, mask, withdrawn, contains);
  }

  /**
   * Returns a copy for a setting that holds a secret.
   *
   * @param newMask gives what messages show in place of a value, be it valid or not
   */
  public Attribute withMask(UnaryOperator<String> newMask) {
    return new Attribute(
        name, summary, validValues, check, defaultValue, newMask, withdrawn, contains);
  }

  /**
   * Returns a copy that knows a value which earlier versions accepted. A stack with that value
   * cannot be used, but a site file that names it still opens, with a warning.
   *
   * @param advice says why, and what to use instead
   */
  public Attribute withWithdrawnValue(String value, String advice) {
    if (accepts(value)) {
      throw new IllegalArgumentException(name + " cannot both accept and withdraw " + value);
    }
    Map<String, String> all = new HashMap<>(withdrawn);
    all.put(value, advice);
    return new Attribute(name, summary, validValues, check, defaultValue, mask, all, contains);
  }

  /** Returns the advice for a {@linkplain #withWithdrawnValue withdrawn} value. */
  public Optional<String> whyWithdrawn(String value) {
    return Optional.ofNullable(withdrawn.get(value));
  }

  /**
   * Returns a copy for a setting whose value is a set, such as a range of ports. A site file may
   * narrow the value that a policy gives it. Any other setting of a policy is fixed.
   *
   * @param test returns whether its first value contains its second; both are valid
   */
  public Attribute withNarrowing(BiPredicate<String, String> test) {
    return new Attribute(name, summary, validValues, check, defaultValue, mask, withdrawn, test);
  }

  /** Returns the test that {@link #withNarrowing} declared. */
  public Optional<BiPredicate<String, String>> narrowing() {
    return Optional.ofNullable(contains);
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
