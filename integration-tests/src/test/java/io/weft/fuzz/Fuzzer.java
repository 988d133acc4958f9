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

  /** Chooses the target, and writes its seeds into the corpus. */
  public static void fuzzerInitialize() throws IOException {
    parsers =
        Target.valueOf(System.getProperty("weft.fuzz.target").toUpperCase(Locale.ROOT)).parsers();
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
