package io.weft.internal.text;

import static org.junit.jupiter.api.Assertions.assertEquals;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class GlobTest {
  @Property(seed = "1", tries = 3000)
  void agreesWithARegularExpression(
      @ForAll @StringLength(max = 6) @Chars({'a', 'b', '*', '?'}) String pattern,
      @ForAll @StringLength(max = 8) @Chars({'a', 'b'}) String text) {
    String regex = pattern.replace("?", ".").replace("*", ".*");

    assertEquals(text.matches(regex), new Glob(pattern).matches(text));
  }
}
