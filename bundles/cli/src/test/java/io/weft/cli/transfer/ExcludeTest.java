package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Connection;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExcludeTest extends TransferFixture {
  private static final List<String> FILES =
      List.of("a.o", "b1", "tmp/x", "src/a.o", "src/tmp", "src/deep/a.o", "[x]", "é");

  /** The columns are what follows the folder's path, the patterns, and the files left out. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''  | *.o              | a.o src/a.o src/deep/a.o
          ''  | tmp b?           | tmp/x src/tmp b1
          ''  | tmp/             | tmp/x
          ''  | tmp/***          | tmp/x
          ''  | mp rc/a.o /tmp   | ''
          ''  | /source/tmp      | tmp/x
          ''  | src/*.o          | src/a.o
          ''  | src/**.o         | src/a.o src/deep/a.o
          ''  | **/deep          | src/deep/a.o
          ''  | [a-b][[:digit:]] | b1
          ''  | [!a]1 [^a].o     | b1
          ''  | \\[x] é           | [x] é
          ''  | SOURCE/src/a.o   | src/a.o
          /   | /tmp source      | tmp/x
          /.  | /*.o             | a.o
          /   | SOURCE/tmp       | tmp/x
          """)
  void whatMatchesIsLeftOutAndIsNoFailure(String suffix, String patterns, String excluded)
      throws Exception {
    for (String file : FILES) {
      write(source.resolve(file), file);
    }
    FileSelection selection =
        new FileSelection(
            List.of((source + suffix).getBytes(UTF_8)),
            Stream.of(patterns.split(" "))
                .map(pattern -> pattern.replace("SOURCE", source.toString()).getBytes(UTF_8))
                .toList());
    try (Connection connection = connect().connection()) {
      assertEquals(
          0, FileSender.send(connection, true, selection, TransferListener.NONE).skipped());
    }

    List<String> expected = new ArrayList<>(FILES);
    expected.removeAll(List.of(excluded.split(" ")));
    assertEquals(
        expected,
        FILES.stream().filter(file -> Files.exists(inbox.resolve("source/" + file))).toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/", "[z-a]", "[[:nonsense:]]"})
  void aMalformedPatternIsAUsageError(String pattern) {
    var refused = assertThrows(IllegalArgumentException.class, () -> new ExcludePattern(pattern));
    assertContains(refused.getMessage(), "--exclude \"" + pattern + "\"");
  }
}
