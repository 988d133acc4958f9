package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.PeerDialer;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.ServerMessage.ServerStatus;
import io.weft.rendezvous.status.StatusCollector;
import java.time.Instant;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A snapshot of the grid's servers and nodes, as one rendezvous sees them.
 *
 * @param servers the reachable servers, including this one
 * @param nodes sorted by name
 * @param peersDown the configured peers to which it has no link
 */
public record GridView(List<Server> servers, List<RegisteredNode> nodes, List<String> peersDown) {
  /**
   * A rendezvous.
   *
   * @param id random, and new at each start
   * @param site the site of its ticket, or empty if it has not answered
   * @param address where it listens, or empty if it has not answered
   * @param neighbours the IDs of the servers to which it has a link
   */
  public record Server(
      String id, boolean self, String site, String address, List<String> neighbours) {}

  /**
   * A registered node.
   *
   * @param server the ID of its rendezvous, or empty if that is not known
   * @param report the paths that it last reported, unverified
   */
  public record RegisteredNode(
      NodeName name, String address, Instant since, String server, Optional<PathReport> report) {}

  /**
   * The paths of a node.
   *
   * @param omitted how many more it has
   * @param time when this arrived
   */
  public record PathReport(List<PeerPath> paths, int omitted, Instant time) {}

  static GridView of(Directory directory, StatusCollector collector, PeerLinks peers) {
    return new GridView(
        directory.servers().entrySet().stream()
            .map(one -> server(one.getKey(), one.getValue(), directory.self, collector))
            .sorted(Comparator.comparing(Server::id))
            .toList(),
        directory.nodes(Glob.ANY).stream().map(node -> node(node, collector)).toList(),
        peers.down().map(PeerDialer::toString).toList());
  }

  private static Server server(
      long server, Set<Long> neighbours, long self, StatusCollector collector) {
    Optional<ServerStatus> status = collector.statusOf(server);
    return new Server(
        id(server),
        server == self,
        status.map(ServerStatus::site).orElse(""),
        status.map(ServerStatus::address).orElse(""),
        neighbours.stream().map(GridView::id).sorted().toList());
  }

  private static RegisteredNode node(Directory.Location node, StatusCollector collector) {
    Entry entry = node.registration().entry();
    Optional<PathReport> report =
        collector
            .reportOf(entry)
            .map(last -> new PathReport(last.paths(), last.omitted(), last.time()));
    return new RegisteredNode(
        entry.name(), entry.address(), entry.since(), id(node.server()), report);
  }

  private static String id(long server) {
    return HexFormat.of().toHexDigits(server);
  }
}
