package io.weft.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** What Jazzer calls. See {@code scripts/fuzz}. */
public final class Fuzzer {
  private static List<Parser> parsers = List.of();

  private Fuzzer() {}

  /**
   * Chooses the parsers of {@code TARGET} or {@code TARGET:PARSER}, and writes their seeds into the
   * corpus.
   */
  public static void fuzzerInitialize() throws IOException {
    String[] names = System.getProperty("weft.fuzz.target").split(":", 2);
    List<Parser> all = Target.valueOf(names[0].toUpperCase(Locale.ROOT)).parsers();
    parsers = all.stream().filter(p -> names.length == 1 || p.name().equals(names[1])).toList();
    if (parsers.isEmpty()) {
      throw new IllegalArgumentException(
          names[0] + " has only the parsers " + all.stream().map(Parser::name).toList());
    }
    for (Parser parser : parsers) {
      Files.write(
          Path.of(System.getProperty("weft.fuzz.corpus"), "seed-" + parser.name()),
          Target.input(parser, parser.seed()));
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    Target.feed(parsers, input);
  }
}
