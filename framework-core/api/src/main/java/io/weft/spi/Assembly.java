package io.weft.spi;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A stack of components, top first. Its short form is {@code lz4/tls/tcp}, or with attributes
 * {@code zstd:level=3/parallel:lanes=8/tls/tcp}. Several attributes are separated by commas. This
 * class knows the syntax alone, and not which components exist.
 */
public final class Assembly {
  /** The most layers in one assembly. */
  public static final int MAX_LAYERS = 8;

  /** The most characters in the short form. */
  public static final int MAX_LENGTH = 512;

  private static final Pattern WORD = Pattern.compile("[a-z][a-z0-9-]{0,31}");
  private static final Pattern VALUE = Pattern.compile("[A-Za-z0-9._+-]{1,64}");

  /** One component with the attributes that were written for it, sorted by name. */
  public record Layer(String component, Map<String, String> attributes) {
    /** Checks the syntax of names and values. */
    public Layer {
      checkWord("component name", component);
      for (Map.Entry<String, String> attribute : attributes.entrySet()) {
        checkWord("attribute name", attribute.getKey());
        if (!VALUE.matcher(attribute.getValue()).matches()) {
          throw new IllegalArgumentException(
              "bad value \"%s\" for %s of %s: expected 1 to 64 letters, digits or . _ + -"
                  .formatted(attribute.getValue(), attribute.getKey(), component));
        }
      }
      attributes = Collections.unmodifiableMap(new TreeMap<>(attributes));
    }

    @Override
    public String toString() {
      StringBuilder text = new StringBuilder(component);
      char separator = ':';
      for (Map.Entry<String, String> attribute : attributes.entrySet()) {
        text.append(separator).append(attribute.getKey()).append('=').append(attribute.getValue());
        separator = ',';
      }
      return text.toString();
    }
  }

  private final List<Layer> layers;
  private final String shortForm;

  /** Stacks these layers, top first. */
  public Assembly(List<Layer> layers) {
    if (layers.isEmpty() || layers.size() > MAX_LAYERS) {
      throw new IllegalArgumentException(
          "an assembly has 1 to " + MAX_LAYERS + " layers, not " + layers.size());
    }
    this.layers = List.copyOf(layers);
    StringJoiner text = new StringJoiner("/");
    for (Layer layer : layers) {
      text.add(layer.toString());
    }
    this.shortForm = text.toString();
  }

  /**
   * Reads the short form. Names may be in any letter case, and parts may have spaces around them.
   *
   * @throws IllegalArgumentException if the text is not an assembly
   */
  public static Assembly parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "an assembly has at most " + MAX_LENGTH + " characters, not " + text.length());
    }
    List<Layer> layers = new ArrayList<>();
    for (String layer : text.split("/", -1)) {
      layers.add(parseLayer(layer));
    }
    return new Assembly(layers);
  }

  private static Layer parseLayer(String text) {
    String[] parts = text.split("[:,]", -1);
    Map<String, String> attributes = new HashMap<>();
    for (int i = 1; i < parts.length; i++) {
      String[] pair = parts[i].split("=", 2);
      if (pair.length != 2) {
        throw new IllegalArgumentException(
            "bad attribute \"" + parts[i] + "\" in \"" + text + "\": expected NAME=VALUE");
      }
      if (attributes.put(fold(pair[0]), pair[1].strip()) != null) {
        throw new IllegalArgumentException(fold(pair[0]) + " is given twice in \"" + text + "\"");
      }
    }
    return new Layer(fold(parts[0]), attributes);
  }

  private static String fold(String word) {
    return word.strip().toLowerCase(Locale.ROOT);
  }

  static String checkWord(String what, String word) {
    if (!WORD.matcher(word).matches()) {
      throw new IllegalArgumentException(
          "bad %s \"%s\": expected a letter, then up to 31 letters, digits or hyphens"
              .formatted(what, word));
    }
    return word;
  }

  /** Returns the bottom layer. */
  public Layer driver() {
    return layers.getLast();
  }

  /** Returns the layers, top first. */
  public List<Layer> layers() {
    return layers;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Assembly that && shortForm.equals(that.shortForm);
  }

  @Override
  public int hashCode() {
    return shortForm.hashCode();
  }

  /** Returns the short form. */
  @Override
  public String toString() {
    return shortForm;
  }
}
