package io.weft.cli.status;

import io.weft.cli.shell.PathKind;
import io.weft.internal.text.Json;
import io.weft.rendezvous.GridView;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** One view of the grid, as JSON and as metrics. */
record GridSnapshot(GridView view, List<NodePair> pairs) {
  GridSnapshot(GridView view) {
    this(view, NodePair.allOf(view));
  }

  Json toJson() {
    return new Json()
        .put("servers", view.servers().stream().map(GridSnapshot::toJson).toList())
        .put("links", links())
        .put("peers_down", view.peersDown())
        .put("nodes", view.nodes().stream().map(GridSnapshot::toJson).toList())
        .put("pairs", pairs.stream().map(NodePair::toJson).toList());
  }

  private static Json toJson(GridView.Server server) {
    return new Json()
        .put("id", server.id())
        .put("self", server.self())
        .put("site", server.site())
        .put("address", server.address());
  }

  private static Json toJson(GridView.RegisteredNode node) {
    return new Json()
        .put("name", node.name())
        .put("site", node.name().site())
        .put("address", node.address())
        .put("since", node.since().truncatedTo(ChronoUnit.SECONDS))
        .put("server", node.server().isEmpty() ? null : node.server())
        .put(
            "reported",
            node.report().map(report -> report.time().truncatedTo(ChronoUnit.SECONDS)).orElse(null))
        .put("omitted", node.report().map(GridView.PathReport::omitted).orElse(0));
  }

  /** Returns the links between servers that both ends report. */
  private List<List<String>> links() {
    Set<List<String>> named = new LinkedHashSet<>();
    for (GridView.Server server : view.servers()) {
      server.neighbours().forEach(other -> named.add(List.of(server.id(), other)));
    }
    return named.stream()
        .filter(ends -> ends.getFirst().compareTo(ends.getLast()) < 0)
        .filter(ends -> named.contains(ends.reversed()))
        .toList();
  }

  void addMetrics(Metrics out) {
    Map<String, Long> bySite = new TreeMap<>();
    view.nodes().forEach(node -> bySite.merge(node.name().site(), 1L, Long::sum));
    out.gauge("grid_nodes", "Registered nodes, by site.", "site", bySite);

    Map<String, Long> byPath = PathKind.zeroCounts();
    pairs.forEach(pair -> byPath.merge(pair.kind().toString(), 1L, Long::sum));
    out.gauge("grid_pairs", "Connected pairs of nodes, by kind of path.", "path", byPath);

    long reporting = view.nodes().stream().filter(node -> node.report().isPresent()).count();
    out.gauge("grid_reporting_nodes", "Nodes whose paths are known.", reporting);
    if (!view.servers().isEmpty()) {
      out.gauge("grid_servers", "Servers that can be reached.", view.servers().size());
      out.gauge("grid_links", "Links between servers.", links().size());
      out.gauge("rendezvous_peers_down", "Peers that cannot be reached.", view.peersDown().size());
    }
  }
}
