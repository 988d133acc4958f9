package io.weft;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A node's full name. Both parts have 1 to 63 letters, digits, hyphens or underscores, start with a
 * letter or digit, and are kept in lower case.
 */
public record NodeName(String name, String site) implements Comparable<NodeName> {
  private static final int MAX_LABEL_CHARS = 63;

  /** Checks both parts. */
  public NodeName {
    name = label("node name", name);
    site = label("site", site);
  }

  /**
   * Reads {@code NAME.SITE} or {@code NAME.SITE.weft}.
   *
   * @throws IllegalArgumentException for anything else
   */
  public static NodeName parse(String text) {
    String[] parts = text.split("\\.", -1);
    if (parts.length == 2 || (parts.length == 3 && parts[2].equalsIgnoreCase("weft"))) {
      return new NodeName(parts[0], parts[1]);
    }
    throw new IllegalArgumentException("bad node name \"" + text + "\": expected NAME.SITE");
  }

  /** Reads a full name, or a bare {@code NAME} in {@code ownSite}. */
  public static NodeName parse(String text, String ownSite) {
    return text.indexOf('.') < 0 ? new NodeName(text, ownSite) : parse(text);
  }

  /**
   * Checks one part of a name and returns it in lower case.
   *
   * @param what what to call it in the error
   */
  public static String label(String what, String text) {
    if (!isLabel(text)) {
      throw new IllegalArgumentException(
          "bad %s \"%s\": expected a letter or digit, then up to 62 letters, digits, - or _"
              .formatted(what, text));
    }
    return text.toLowerCase(Locale.ROOT);
  }

  private static boolean isLabel(String text) {
    boolean valid = !text.isEmpty() && text.length() <= MAX_LABEL_CHARS;
    for (int i = 0; valid && i < text.length(); i++) {
      char c = text.charAt(i);
      valid = (c < 0x80 && Character.isLetterOrDigit(c)) || (i > 0 && (c == '-' || c == '_'));
    }
    return valid;
  }

  /** Returns {@code NAME-SITE}, which is the node's host name under {@code weft run}. */
  public String hostLabel() {
    return name + "-" + site;
  }

  /** Returns every name that has this {@link #hostLabel}, in any letter case. */
  public static List<NodeName> withHostLabel(String label) {
    List<NodeName> names = new ArrayList<>();
    for (int at = 0; at < label.length() && at <= MAX_LABEL_CHARS; at++) {
      if (label.charAt(at) == '-'
          && isLabel(label.substring(0, at))
          && isLabel(label.substring(at + 1))) {
        names.add(new NodeName(label.substring(0, at), label.substring(at + 1)));
      }
    }
    return names;
  }

  // Written out, because the generated ones are slow until they are compiled.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NodeName that && name.equals(that.name) && site.equals(that.site);
  }

  @Override
  public int hashCode() {
    return 31 * name.hashCode() + site.hashCode();
  }

  @Override
  public int compareTo(NodeName other) {
    return toString().compareTo(other.toString());
  }

  /** Returns {@code NAME.SITE}. */
  @Override
  public String toString() {
    return name + "." + site;
  }
}
