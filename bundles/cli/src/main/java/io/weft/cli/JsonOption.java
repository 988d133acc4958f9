package io.weft.cli;

import picocli.CommandLine.Option;

/** The {@code --json} option. */
final class JsonOption {
  @Option(names = "--json", order = 90, description = "Print one JSON object per line.")
  boolean enabled;
}
