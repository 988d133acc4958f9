package io.weft.rendezvous.status;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.Report;
import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.ServerMessage.ServerStatus;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * Requests the status of all servers and nodes, and caches their answers for the status page. Its
 * lock is taken before any other.
 */
public final class StatusCollector {
  /** Some 20 MB with ordinary names. Beyond it, a node's paths count as omitted. */
  private static final int PATHS_PER_TICKET = 100_000;

  private static final int PATHS_IN_RESERVE = 25_000;

  private static final Duration ROUND_INTERVAL = Duration.ofSeconds(2);
  private static final Duration ANSWER_TIMEOUT = Duration.ofMillis(1500);
  private static final Duration MAX_AGE = Duration.ofMinutes(5);

  /** How long a server receives reports after it has asked: enough for 60,000 nodes. */
  static final Duration SUBSCRIPTION_TIME = Duration.ofMinutes(1);

  /** The last report of one node. {@code ticket} is charged for its paths. */
  public record CachedReport(
      String ticket, long incarnation, List<PeerPath> paths, int omitted, Instant time) {}

  private final Directory directory;

  // Guarded by this.
  private final Map<NodeName, CachedReport> reports = new HashMap<>();
  private final Map<Long, ServerStatus> servers = new HashMap<>();
  private final Set<NodeName> awaitedNodes = new HashSet<>();
  private final Set<Long> awaitedServers = new HashSet<>();

  /** Nodes that have not answered since an earlier round. They are asked, but not waited for. */
  private final Set<NodeName> silent = new HashSet<>();

  private FairShare paths = noPaths();
  private Deadline nextRound = Deadline.after(Duration.ZERO);
  private Deadline answersDue = nextRound;
  private Deadline acceptingUntil = nextRound;

  public StatusCollector(Directory directory) {
    this.directory = directory;
  }

  /** Starts a round of requests, unless one has just started, and waits briefly for the answers. */
  public void collect(LongConsumer ask) throws InterruptedException {
    startRound().forEach(ask::accept);
    awaitAnswers();
  }

  /** Evicts stale answers, and returns the servers to ask. */
  private synchronized Set<Long> startRound() {
    if (!nextRound.expired()) {
      return Set.of();
    }
    nextRound = Deadline.after(ROUND_INTERVAL);
    answersDue = Deadline.after(ANSWER_TIMEOUT);
    acceptingUntil = Deadline.after(SUBSCRIPTION_TIME);
    awaitedServers.clear();
    awaitedServers.addAll(directory.servers().keySet());
    Set<NodeName> live = new HashSet<>();
    directory.nodes(Glob.ANY).forEach(node -> live.add(node.registration().name()));
    silent.addAll(awaitedNodes);
    silent.retainAll(live);
    awaitedNodes.clear();
    live.stream()
        .filter(name -> !silent.contains(name) && directory.serves(directory.self, name.site()))
        .forEach(awaitedNodes::add);

    Instant oldest = Instant.now().minus(MAX_AGE);
    servers.keySet().retainAll(awaitedServers);
    reports.keySet().retainAll(live);
    reports.values().removeIf(old -> old.time().isBefore(oldest));
    paths = noPaths();
    reports.values().forEach(kept -> paths.take(kept.ticket(), kept.paths().size()));
    return Set.copyOf(awaitedServers);
  }

  private static FairShare noPaths() {
    return new FairShare(PATHS_PER_TICKET, PATHS_IN_RESERVE);
  }

  private synchronized void awaitAnswers() throws InterruptedException {
    for (Deadline due = answersDue; !isComplete() && !due.expired(); ) {
      TimeUnit.NANOSECONDS.timedWait(this, due.remainingNanos());
    }
  }

  private boolean isComplete() {
    return awaitedNodes.isEmpty() && awaitedServers.isEmpty();
  }

  synchronized void add(ServerStatus status) {
    if (awaitedServers.remove(status.from())) {
      servers.put(status.from(), status);
      wakeIfComplete();
    }
  }

  /** Stores a node's report, if it was requested and comes from that node's own server. */
  synchronized void add(long server, NodeName name, long incarnation, Report report) {
    directory
        .find(name)
        .filter(at -> at.server() == server && !acceptingUntil.expired())
        .ifPresent(at -> store(name, at.registration().ticket(), incarnation, report));
  }

  private void store(NodeName name, String ticket, long incarnation, Report report) {
    CachedReport old = reports.get(name);
    if (old != null) {
      paths.release(old.ticket(), old.paths().size());
    }
    List<PeerPath> kept = report.paths().stream().limit(paths.available(ticket)).toList();
    paths.take(ticket, kept.size());
    int omitted = report.omitted() + report.paths().size() - kept.size();
    reports.put(name, new CachedReport(ticket, incarnation, kept, omitted, Instant.now()));
    awaitedNodes.remove(name);
    silent.remove(name);
    wakeIfComplete();
  }

  private void wakeIfComplete() {
    if (isComplete()) {
      notifyAll();
    }
  }

  public synchronized Optional<ServerStatus> statusOf(long server) {
    return Optional.ofNullable(servers.get(server));
  }

  public synchronized Optional<CachedReport> reportOf(Entry node) {
    return Optional.ofNullable(reports.get(node.name()))
        .filter(report -> report.incarnation() == node.incarnation());
  }
}
