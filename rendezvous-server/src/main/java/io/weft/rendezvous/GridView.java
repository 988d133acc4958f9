package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.PeerPath;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The grid as one rendezvous sees it.
 *
 * @param servers those that it can reach, and itself
 * @param nodes sorted by name
 * @param peersDown the addresses that it is to dial, and has no link to
 */
public record GridView(List<Server> servers, List<RegisteredNode> nodes, List<String> peersDown) {
  /**
   * A rendezvous.
   *
   * @param id random, and new at each start
   * @param site that of its ticket, or empty if it has not said
   * @param address where it listens, or empty if it has not said
   * @param neighbours the IDs of the servers to which it has a link
   */
  public record Server(
      String id, boolean self, String site, String address, List<String> neighbours) {}

  /**
   * A registered node.
   *
   * @param server the ID of its rendezvous, or empty if that is not known
   * @param report what it last said of its paths, which nothing has checked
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
}
