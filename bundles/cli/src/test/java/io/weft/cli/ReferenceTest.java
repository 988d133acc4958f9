package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.shell.PathKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReferenceTest {
  @Test
  void thePagesAreWhatTheCodeDeclares() throws IOException {
    for (Map.Entry<String, String> page : Reference.files().entrySet()) {
      Path file = Path.of(System.getProperty("weft.checkout"), page.getKey());
      assertTrue(
          Files.readString(file).equals(page.getValue()),
          page.getKey() + " is out of date: run scripts/reference");
    }
  }

  @Test
  void markupInADescriptionStaysText() {
    List<String> cells = List.of(Markdown.code("a|b"), Markdown.plain("<allow> *.lyon", "[x]"));

    assertEquals(
        "| A | B |\n|---|---|\n| `a\\|b` | \\<allow> \\*.lyon \\[x] |\n",
        new Markdown().table(List.of("A", "B"), List.of(cells)).toString());
  }

  @Test
  void theShippedDriversHaveTheDocumentedKindsOfPath() {
    assertEquals(
        "local local fabric fabric fabric direct direct direct gateway gateway gateway relay other",
        Stream.of(
                "shm unix rdma ucx ofi tcp reverse splice socks http-proxy ssh relay plug-in"
                    .split(" "))
            .map(driver -> PathKind.of(driver).toString())
            .collect(Collectors.joining(" ")));
  }
}
