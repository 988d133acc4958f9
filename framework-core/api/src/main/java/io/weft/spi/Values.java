package io.weft.spi;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A component's attributes or settings, already checked against what it declared. */
public final class Values {
  private final List<Attribute> declared;
  private final Map<String, String> given;

  /** Combines declarations, which supply the defaults, with the values that were given. */
  public Values(List<Attribute> declared, Map<String, String> given) {
    this.declared = List.copyOf(declared);
    this.given = Map.copyOf(given);
  }

  /**
   * Returns the value given, else the default, else nothing.
   *
   * @throws IllegalArgumentException if the component did not declare that name
   */
  public Optional<String> find(String name) {
    for (Attribute attribute : declared) {
      if (attribute.name().equals(name)) {
        String value = given.get(name);
        return value != null ? Optional.of(value) : attribute.defaultValue();
      }
    }
    throw new IllegalArgumentException(name + " is not declared");
  }

  /** Returns a value that has a default. */
  public String text(String name) {
    return find(name).orElseThrow(() -> new IllegalArgumentException(name + " has no default"));
  }

  /** Returns a {@linkplain Attribute#number number} that has a default. */
  public long number(String name) {
    return Long.parseLong(text(name));
  }
}
