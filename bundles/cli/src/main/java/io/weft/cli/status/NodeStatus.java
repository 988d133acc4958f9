package io.weft.cli.status;

import io.weft.Member;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.cli.shell.PathKind;
import io.weft.internal.text.Text;
import io.weft.rendezvous.GridView;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The status of a node: the grid's names, and the node's own paths. */
public final class NodeStatus implements StatusSource {
  /** The node list is cached, so that HTTP clients cannot overload the rendezvous. */
  private static final Duration CACHE_TIME = Duration.ofSeconds(2);

  private final Node node;
  private final Instant started = Instant.now();

  // Guarded by this.
  private List<Member> members = List.of();
  private Optional<String> problem = Optional.empty();
  private Deadline expiry = Deadline.after(Duration.ZERO);

  /** Reports on a node that the caller closes. */
  public NodeStatus(Node node) {
    this.node = node;
  }

  @Override
  public String name() {
    return "node " + node.name();
  }

  @Override
  public synchronized Optional<String> problem() {
    refresh();
    return problem;
  }

  /** Without its rendezvous a node keeps its peers, and shows the names that it last knew. */
  @Override
  public synchronized GridView view() {
    refresh();
    Map<String, GridView.RegisteredNode> nodes = new TreeMap<>();
    for (Member member : members) {
      nodes.put(member.name(), toRegisteredNode(member.name(), member.address(), member.since()));
    }
    nodes.computeIfAbsent(node.name(), name -> toRegisteredNode(name, "", started));
    return new GridView(List.of(), List.copyOf(nodes.values()), List.of());
  }

  private GridView.RegisteredNode toRegisteredNode(String name, String address, Instant since) {
    Optional<GridView.PathReport> report =
        name.equals(node.name())
            ? Optional.of(new GridView.PathReport(node.paths(), 0, Instant.now()))
            : Optional.empty();
    return new GridView.RegisteredNode(NodeName.parse(name), address, since, "", report);
  }

  private void refresh() {
    if (expiry.expired()) {
      try {
        members = node.nodes();
        problem = Optional.empty();
      } catch (IOException e) {
        problem = Optional.of(Text.reason(e));
      }
      expiry = Deadline.after(CACHE_TIME);
    }
  }

  @Override
  public void addMetrics(Metrics out) {
    Map<String, Long> connections = PathKind.zeroCounts();
    for (PeerPath path : node.paths()) {
      connections.merge(
          PathKind.of(path.driver()).toString(),
          (long) path.outgoing() + path.incoming(),
          Long::sum);
    }
    out.gauge("node_connections", "Open connections, by kind of path.", "path", connections);
  }
}
