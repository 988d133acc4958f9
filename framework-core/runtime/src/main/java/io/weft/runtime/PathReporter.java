package io.weft.runtime;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.runtime.control.ControlChannelPool;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.peer.PeerChannel;
import io.weft.runtime.session.NodeParts;
import io.weft.runtime.session.PeerSession;
import io.weft.spi.Deadline;
import io.weft.spi.Trait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Lists the paths that a node uses, from its live stacks at the time of the call. */
final class PathReporter {
  /** A rendezvous asks at most once a second, and one that asks much more often is ignored. */
  private static final Duration MIN_REPORT_INTERVAL = Duration.ofMillis(250);

  private record Use(String peer, Optional<String> service, String assembly) {}

  private final NodeParts parts;
  private final ControlChannelPool channels;

  /** For the bootstrap channel's thread. */
  private Deadline nextReport = Deadline.after(Duration.ZERO);

  PathReporter(NodeParts parts, ControlChannelPool channels) {
    this.parts = parts;
    this.channels = channels;
  }

  /** Returns all paths, sorted by peer, each peer's control channel first. */
  List<PeerPath> paths() {
    List<PeerPath> paths = new ArrayList<>();
    for (PeerSession session : channels.peers()) {
      NodeName peer = session.peer.name;
      PeerChannel channel = session.control.current();
      if (channel != null && channel.isOpen() && !peer.equals(parts.local().name())) {
        paths.add(
            new PeerPath(
                peer.toString(), Optional.empty(), channel.currentStack().assembly(), 0, 0));
      }
    }
    parts.stacks().openConnections().stream()
        .filter(connection -> !connection.request.peer().equals(parts.local().name()))
        .collect(Collectors.groupingBy(PathReporter::use))
        .forEach((use, alike) -> paths.add(count(use, alike)));
    paths.sort(
        Comparator.comparing(PeerPath::peer)
            .thenComparing(path -> path.service().orElse(""))
            .thenComparing(PeerPath::assembly));
    return paths;
  }

  private static Use use(StackNegotiation connection) {
    return new Use(
        connection.request.peer().toString(),
        Optional.ofNullable(connection.request.service()),
        connection.currentStack.assembly());
  }

  private static PeerPath count(Use use, List<StackNegotiation> alike) {
    int outgoing = (int) alike.stream().filter(connection -> connection.initiator).count();
    return new PeerPath(
        use.peer(), use.service(), use.assembly(), outgoing, alike.size() - outgoing);
  }

  /** Returns the answer to a rendezvous. If not all fit, paths through third parties go first. */
  Optional<BootstrapMessage.Report> report() {
    if (!nextReport.expired()) {
      return Optional.empty();
    }
    nextReport = Deadline.after(MIN_REPORT_INTERVAL);
    List<PeerPath> paths = paths();
    paths.sort(Comparator.comparing(path -> !isRelayed(path)));
    return Optional.of(BootstrapMessage.Report.of(paths));
  }

  private boolean isRelayed(PeerPath path) {
    return parts
        .local()
        .registry()
        .find(path.driver())
        .filter(driver -> driver.has(Trait.NEEDS_ENCRYPTION))
        .isPresent();
  }
}
