package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.mpi.coll.AlgorithmRegistry;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Check a site file against the installed components.",
      "It prints each error with its line, and exits with 2 if there is one. It needs no ticket."
    },
    footer = {"  weft check site.xml", "  weft check --policy draft.xml"})
final class CheckCommand extends Subcommand {
  @Parameters(paramLabel = "SITE-FILE", description = "The file to check.")
  Path file = Path.of("");

  @Option(
      names = "--policy",
      description = "Check the file as a policy, and ignore the installed one.")
  boolean policy;

  @Mixin PluginsOption plugins = new PluginsOption();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    List<String> errors = List.of();
    List<String> warnings = List.of();
    try (Launcher.Lease lease = plugins.launch()) {
      try {
        Engine engine = lease.engine();
        Map<String, String> environment = new HashMap<>(System.getenv());
        Engine.Report report =
            policy ? engine.checkPolicy(file, environment) : engine.check(file, environment);
        warnings = report.warnings();
        if (verbose) {
          report.facts().forEach(Terminal::note);
        }
        ConfiguredServices.read(Optional.of(file), environment);
        environment.remove(AlgorithmRegistry.VARIABLE);
        AlgorithmRegistry.load(lease, Optional.of(file), environment).localSelector();
      } catch (ConfigException e) {
        errors = Text.reason(e).lines().toList();
      }
    }
    errors.forEach(Terminal::note);
    warnings.forEach(warning -> Terminal.note(file + ": warning: " + warning));
    if (json.enabled) {
      new Json()
          .put("file", file)
          .put("ok", errors.isEmpty())
          .put("errors", errors)
          .put("warnings", warnings)
          .print();
    } else if (errors.isEmpty()) {
      Terminal.result(file + ": ok");
    }
    return errors.isEmpty() ? DONE : USAGE;
  }
}
