package io.weft.runtime;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.spi.Deadline;
import io.weft.spi.Trait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Tells which paths a node uses. It keeps no books: it looks at the live stacks when asked. */
final class PathReporter {
  /** A rendezvous asks at most once a second, and one that asks much more often is ignored. */
  private static final Duration LEAST_GAP = Duration.ofMillis(250);

  private record Use(String peer, Optional<String> service, String assembly) {}

  private final NodeParts node;
  private final ControlChannels channels;

  /** For the bootstrap channel's thread. */
  private Deadline nextReport = Deadline.after(Duration.ZERO);

  PathReporter(NodeParts node, ControlChannels channels) {
    this.node = node;
    this.channels = channels;
  }

  /** Returns all paths, sorted by peer, each peer's control channel first. */
  List<PeerPath> paths() {
    List<PeerPath> paths = new ArrayList<>();
    for (Remote remote : channels.remotes()) {
      NodeName peer = remote.peer().name;
      PeerChannel channel = remote.control().current();
      if (channel != null && channel.isOpen() && !peer.equals(node.local().name())) {
        paths.add(
            new PeerPath(peer.toString(), Optional.empty(), channel.route().assembly(), 0, 0));
      }
    }
    node.conversations().openConnections().stream()
        .filter(connection -> !connection.request.peer().equals(node.local().name()))
        .collect(Collectors.groupingBy(PathReporter::use))
        .forEach((use, alike) -> paths.add(count(use, alike)));
    paths.sort(
        Comparator.comparing(PeerPath::peer)
            .thenComparing(path -> path.service().orElse(""))
            .thenComparing(PeerPath::assembly));
    return paths;
  }

  private static Use use(Conversation connection) {
    return new Use(
        connection.request.peer().toString(),
        Optional.ofNullable(connection.request.service()),
        connection.route.assembly());
  }

  private static PeerPath count(Use use, List<Conversation> alike) {
    int outgoing = (int) alike.stream().filter(connection -> connection.initiator).count();
    return new PeerPath(
        use.peer(), use.service(), use.assembly(), outgoing, alike.size() - outgoing);
  }

  /** Returns the answer to a rendezvous. If not all fit, paths through third parties go first. */
  Optional<BootstrapMessage.Report> report() {
    if (!nextReport.expired()) {
      return Optional.empty();
    }
    nextReport = Deadline.after(LEAST_GAP);
    List<PeerPath> paths = paths();
    paths.sort(Comparator.comparing(path -> !isDetour(path)));
    return Optional.of(BootstrapMessage.Report.of(paths));
  }

  private boolean isDetour(PeerPath path) {
    return node.local()
        .registry()
        .find(path.driver())
        .filter(driver -> driver.has(Trait.NEEDS_ENCRYPTION))
        .isPresent();
  }
}
