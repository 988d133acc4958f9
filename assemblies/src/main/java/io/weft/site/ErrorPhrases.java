package io.weft.site;

import io.weft.internal.text.Spelling;
import io.weft.internal.text.Text;
import java.util.Collection;
import java.util.TreeSet;

/**
 * Formats the parts of error messages: quoted values, lists of valid values and spelling
 * suggestions.
 */
final class ErrorPhrases {
  private static final int MAX_QUOTED_CHARS = 80;

  private ErrorPhrases() {}

  static String quote(String text) {
    String shown =
        text.length() > MAX_QUOTED_CHARS ? text.substring(0, MAX_QUOTED_CHARS) + "..." : text;
    return "\"" + Text.printable(shown) + "\"";
  }

  static String list(Collection<String> words) {
    return words.isEmpty() ? "none" : String.join(", ", new TreeSet<>(words));
  }

  /** Ends a message about an unknown word with the nearest match and all valid words. */
  static String choices(String given, Collection<String> valid) {
    return valid.isEmpty()
        ? "; it takes none"
        : suggestion(given, valid) + "; valid values: " + list(valid);
  }

  /** Offers the nearest match, if one is near enough to be what was meant. */
  static String suggestion(String given, Collection<String> valid) {
    return Spelling.nearest(given, valid)
        .map(word -> " (did you mean " + quote(word) + "?)")
        .orElse("");
  }
}
