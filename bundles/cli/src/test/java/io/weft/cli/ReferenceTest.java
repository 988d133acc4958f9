package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReferenceTest {
  @Test
  void thePagesAreWhatTheCodeDeclares() throws IOException {
    for (Map.Entry<String, String> page : Reference.pages().entrySet()) {
      Path file = Path.of(System.getProperty("weft.checkout"), "docs/reference", page.getKey());
      assertTrue(
          Files.readString(file).equals(page.getValue()),
          "docs/reference/" + page.getKey() + " is out of date: run scripts/reference");
    }
  }

  @Test
  void markupInADescriptionStaysText() {
    List<String> cells = List.of(Markdown.code("a|b"), Markdown.plain("<allow> *.lyon", "[x]"));

    assertEquals(
        "| A | B |\n|---|---|\n| `a\\|b` | \\<allow> \\*.lyon \\[x] |\n",
        new Markdown().table(List.of("A", "B"), List.of(cells)).toString());
  }
}
