package io.weft.fuzz;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class KeptInputsTest {
  private static final Path KEPT = Path.of("src/test/fuzz");

  /** A seed that is refused would leave the fuzzer at the parser's door. */
  @ParameterizedTest
  @EnumSource
  void eachParserAcceptsItsSeed(Target target) {
    for (Parser parser : target.parsers()) {
      assertDoesNotThrow(() -> parser.reader().read(parser.seed()), parser.name());
    }
  }

  static List<Path> keptInputs() throws IOException {
    try (Stream<Path> files = Files.walk(KEPT)) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("keptInputs")
  void aKeptInputIsReadOrRefused(Path file) throws Exception {
    Target target =
        Target.valueOf(KEPT.relativize(file).getName(0).toString().toUpperCase(Locale.ROOT));

    assertTrue(Target.feed(target.parsers(), Files.readAllBytes(file)), "it names no parser");
  }
}
