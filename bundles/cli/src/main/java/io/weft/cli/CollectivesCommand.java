package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Weft;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.TextTable;
import io.weft.internal.text.Json;
import io.weft.mpi.coll.AlgorithmRegistry;
import io.weft.mpi.coll.AlgorithmSelector;
import io.weft.mpi.coll.AlgorithmSelector.Candidate;
import io.weft.mpi.coll.AlgorithmSelector.Row;
import io.weft.mpi.coll.SelectionCriteria;
import io.weft.mpi.coll.SizeRange;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Show which algorithm MPI uses for each collective and size, and why.",
      "It reads the plug-ins, the site file and WEFT_COLL_TUNE. It needs no ticket."
    },
    footer = {"  weft collectives", "  weft collectives allreduce --ranks 64 --sites 2 --verbose"})
final class CollectivesCommand extends Subcommand {
  @Parameters(paramLabel = "COLLECTIVE", description = "The collectives to show. Default: all.")
  List<String> names = new ArrayList<>();

  @Option(names = "--ranks", paramLabel = "N", description = "Show only this communicator size.")
  @Nullable Integer ranks;

  @Option(names = "--hosts", paramLabel = "N", description = "The number of hosts. Default: 1.")
  int hosts = 1;

  @Option(names = "--sites", paramLabel = "N", description = "The number of sites. Default: 1.")
  int sites = 1;

  @Option(names = "--non-commutative", description = "Assume a non-commutative operation.")
  boolean nonCommutative;

  @Option(
      names = "--site-file",
      paramLabel = "FILE",
      description = "The site file. Default: WEFT_SITE_FILE.")
  @Nullable Path siteFile;

  @Mixin PluginsOption plugins = new PluginsOption();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    if (hosts < 1 || sites < 1 || (ranks != null && ranks < 1)) {
      throw new ConfigException("--ranks, --hosts and --sites must be at least 1");
    }
    List<Collective> collectives =
        names.isEmpty()
            ? List.of(Collective.values())
            : names.stream().map(AlgorithmRegistry::collective).toList();
    SizeRange sizes =
        ranks == null ? new SizeRange(1, Long.MAX_VALUE) : new SizeRange(ranks, ranks);
    Set<Offer.Need> facts = SelectionCriteria.facts(hosts, sites, !nonCommutative);
    Optional<Path> file =
        siteFile != null ? Optional.of(siteFile) : Weft.builder().config().siteFile();
    try (Launcher.Lease lease = plugins.launch()) {
      AlgorithmRegistry algorithms = AlgorithmRegistry.load(lease, file, System.getenv());
      AlgorithmSelector selector = algorithms.localSelector();
      List<Row> rows = new ArrayList<>();
      collectives.forEach(collective -> rows.addAll(selector.table(collective, sizes, facts)));
      if (json.enabled) {
        rows.forEach(row -> toJson(row).print());
      } else {
        print(rows);
      }
      algorithms.problems().forEach(problem -> Terminal.note("warning: " + problem));
    }
    return DONE;
  }

  private void print(List<Row> rows) {
    TextTable table =
        new TextTable(
            "COLLECTIVE", "RANKS", "BYTES", "WINNER", "SCORE", "WHY", verbose ? "" : "OTHERS");
    for (Row row : rows) {
      Candidate best = row.candidates().getFirst();
      List<String> others =
          losers(row).stream()
              .map(each -> each.algorithm().name() + "=" + each.scoreText())
              .toList();
      table.add(
          row.collective().toString(),
          row.ranks().toString(),
          row.bytes().toString(),
          best.score() > 0 ? best.algorithm().name() : "none",
          best.scoreText(),
          best.why(),
          verbose ? "" : String.join(" ", others));
      for (Candidate loser : verbose ? losers(row) : List.<Candidate>of()) {
        table.add("", "", "", "  not " + loser.algorithm().name(), loser.scoreText(), loser.why());
      }
    }
    table.print();
  }

  private static Json toJson(Row row) {
    Candidate best = row.candidates().getFirst();
    return new Json()
        .put("collective", row.collective().toString())
        .put("ranks", row.ranks().toString())
        .put("bytes", row.bytes().toString())
        .put("winner", best.score() > 0 ? best.algorithm().name() : null)
        .put("score", best.scoreText())
        .put("why", best.why())
        .put("others", losers(row).stream().map(CollectivesCommand::toJson).toList());
  }

  private static Json toJson(Candidate candidate) {
    return new Json()
        .put("algorithm", candidate.algorithm().name())
        .put("score", candidate.scoreText())
        .put("why", candidate.why());
  }

  private static List<Candidate> losers(Row row) {
    return row.candidates().stream().skip(row.candidates().getFirst().score() > 0 ? 1 : 0).toList();
  }
}
