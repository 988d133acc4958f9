package io.weft.cli;

import io.weft.rendezvous.Limit;
import io.weft.rendezvous.Limits;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The {@code --limit} option of {@code weft rendezvous}. */
final class LimitOption {
  @Option(
      names = "--limit",
      paramLabel = "NAME=VALUE",
      split = ",",
      completionCandidates = Defaults.class,
      description = "Change a limit. Defaults: ${COMPLETION-CANDIDATES}.")
  List<String> settings = new ArrayList<>();

  /** The limits and their defaults, for the help text. */
  static final class Defaults implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Stream.of(Limit.values()).map(limit -> limit + "=" + limit.defaultValue()).iterator();
    }
  }

  Limits read() {
    Limits limits = Limits.DEFAULT;
    for (String setting : settings) {
      limits = limits.with(setting);
    }
    return limits;
  }
}
