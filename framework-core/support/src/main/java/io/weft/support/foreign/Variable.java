package io.weft.support.foreign;

/**
 * An environment variable that configures a {@link Library}.
 *
 * @param overrides whether it takes the place of a value that the user has set
 */
public record Variable(String name, String value, boolean overrides) {
  public static Variable always(String name, String value) {
    return new Variable(name, value, true);
  }

  public static Variable unlessSet(String name, String value) {
    return new Variable(name, value, false);
  }
}
