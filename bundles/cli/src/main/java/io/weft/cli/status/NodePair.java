package io.weft.cli.status;

import io.weft.PeerPath;
import io.weft.cli.shell.PathKind;
import io.weft.internal.text.Json;
import io.weft.rendezvous.GridView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Two nodes that have paths to each other, as one of them has reported.
 *
 * @param paths at least one, all to the same peer
 */
record NodePair(String reporter, GridView.PathReport report, List<PeerPath> paths) {
  /** Of the two ends' reports, a complete one is preferred, and then the later one. */
  private static final Comparator<NodePair> BY_RELIABILITY =
      Comparator.comparing((NodePair pair) -> pair.report.omitted() == 0)
          .thenComparing(pair -> pair.report.time());

  /** Returns each pair once: those on the worst paths first, and then by name. */
  static List<NodePair> allOf(GridView view) {
    Map<String, NodePair> pairs = new TreeMap<>();
    view.nodes().stream()
        .flatMap(NodePair::reportedBy)
        .forEach(
            pair ->
                pairs.merge(
                    String.join(" ", pair.names()), pair, BinaryOperator.maxBy(BY_RELIABILITY)));
    return pairs.values().stream().sorted(Comparator.comparing(NodePair::kind).reversed()).toList();
  }

  private static Stream<NodePair> reportedBy(GridView.RegisteredNode node) {
    return node.report().stream()
        .flatMap(
            report ->
                report.paths().stream()
                    .collect(Collectors.groupingBy(PeerPath::peer))
                    .values()
                    .stream()
                    .map(paths -> new NodePair(node.name().toString(), report, paths)));
  }

  List<String> names() {
    return Stream.of(reporter, paths.getFirst().peer()).sorted().toList();
  }

  /** Returns the worst path of a connection, or that of the control channel if there is none. */
  PeerPath worst() {
    return Collections.max(
        paths,
        Comparator.comparing((PeerPath path) -> path.service().isPresent())
            .thenComparing(path -> PathKind.of(path.driver())));
  }

  PathKind kind() {
    return PathKind.of(worst().driver());
  }

  Json toJson() {
    List<Json> connections = new ArrayList<>();
    String control = null;
    for (PeerPath path : paths) {
      control = path.service().isEmpty() ? path.assembly() : control;
      if (path.outgoing() > 0) {
        connections.add(connections(path, reporter, path.peer(), path.outgoing()));
      }
      if (path.incoming() > 0) {
        connections.add(connections(path, path.peer(), reporter, path.incoming()));
      }
    }
    return new Json()
        .put("nodes", names())
        .put("path", kind())
        .put("assembly", worst().assembly())
        .put("control", control)
        .put("connections", connections)
        .put("reported_by", reporter);
  }

  private static Json connections(PeerPath path, String from, String to, int count) {
    return new Json()
        .put("from", from)
        .put("to", to)
        .put("service", path.service().orElse(null))
        .put("assembly", path.assembly())
        .put("count", count);
  }
}
