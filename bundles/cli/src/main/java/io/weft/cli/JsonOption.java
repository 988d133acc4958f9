package io.weft.cli;

import picocli.CommandLine.Option;

/** The option of every command that reports. */
final class JsonOption {
  @Option(names = "--json", order = 90, description = "Print one JSON object a line.")
  boolean enabled;
}
