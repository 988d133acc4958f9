package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.regex.Pattern;

/** Checks on what a command printed. */
public final class Outputs {
  private Outputs() {}

  public static void assertHas(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), () -> "no \"" + part + "\" in:\n" + text);
    }
  }

  static void assertLacks(String text, String part) {
    assertFalse(text.contains(part), () -> "\"" + part + "\" in:\n" + text);
  }

  /** Compares JSON with a template, in which ' is a quote, # a number and ~ any text of a line. */
  static void assertJson(String template, String json) {
    String regex =
        Pattern.quote(template.replace('\'', '"'))
            .replace("#", "\\E[0-9]+(\\.[0-9]+)?\\Q")
            .replace("~", "\\E.*\\Q");
    assertTrue(json.strip().matches(regex), () -> "expected\n" + template + "\nbut got\n" + json);
  }
}
