package io.weft.rendezvous.registry;

import io.weft.NodeName;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.limit.FairShare;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TaskGroup;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.Directory.Conflict;
import io.weft.rendezvous.federation.Directory.Location;
import io.weft.rendezvous.federation.PeerLink;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.PendingRequests;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.ServerMessage.Probe;
import io.weft.rendezvous.federation.ServerMessage.ProbeResult;
import io.weft.rendezvous.federation.UpdateVerifier;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps each name unique across servers. Before a server registers a node, it probes any holder of
 * the name at another server. If both get registered all the same, during a partition or at the
 * same moment, the server of the later one probes when it learns of the earlier.
 */
public final class NameConflicts {
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(250);

  /** Allows for the round trip between the servers, on top of the probe's own timeout. */
  private static final Duration ROUND_TRIP_ALLOWANCE = Duration.ofSeconds(2);

  private static final int PROBES_PER_TICKET = 1024;
  private static final int PROBES_IN_RESERVE = 256;

  private final Directory directory;
  private final NodeRegistry nodes;
  private final PeerLinks peers;
  private final TaskGroup tasks;
  private final Duration timeout;
  private final PendingRequests<Boolean> results = new PendingRequests<>();
  private final FairShare probes = new FairShare(PROBES_PER_TICKET, PROBES_IN_RESERVE);
  private final FairShare conflicts = new FairShare(PROBES_PER_TICKET, PROBES_IN_RESERVE);
  private final AtomicBoolean checking = new AtomicBoolean();
  private final Set<NodeName> resolving = ConcurrentHashMap.newKeySet();

  public NameConflicts(
      Directory directory,
      NodeRegistry nodes,
      PeerLinks peers,
      TaskGroup tasks,
      Duration probeTime) {
    this.directory = directory;
    this.nodes = nodes;
    this.peers = peers;
    this.tasks = tasks;
    this.timeout = probeTime.plus(ROUND_TRIP_ALLOWANCE);
  }

  /** Refuses a claimant if another process has the name at another server, and keeps it. */
  public void check(Registration claimant) throws IOException {
    for (Location other : directory.registrations(claimant.name())) {
      if (other.server() != directory.self
          && !other.registration().sameProcess(claimant)
          && keepsName(other, claimant).orElse(!other.registration().sameOwner(claimant))) {
        throw new RefusedException(inUse(other, claimant));
      }
    }
  }

  /** Starts to check for conflicts. A server that has never had a peer has none, and stays idle. */
  public void startChecks() {
    if (!checking.getAndSet(true)) {
      tasks.repeat(PeriodicTask.of(CHECK_INTERVAL, this::resolveAll));
    }
  }

  private void resolveAll() {
    directory.conflicts().forEach(this::resolve);
    for (Registration loser : directory.settleAddresses()) {
      // The node rejoins, and is then granted another address.
      nodes.evict(
          loser,
          "an earlier node has the virtual address " + loser.virtualAddress().getHostAddress());
    }
  }

  private void resolve(Conflict conflict) {
    if (conflict.other().registration().sameProcess(conflict.own())) {
      nodes.evict(conflict.own(), "the node has moved to another rendezvous");
    } else if (!resolving.contains(conflict.own().name())
        && conflicts.tryTake(conflict.own().ticket(), 1)) {
      resolving.add(conflict.own().name());
      tasks.start("conflict", () -> yieldIfKept(conflict));
    }
  }

  private void yieldIfKept(Conflict conflict) throws InterruptedIOException {
    try {
      if (keepsName(conflict.other(), conflict.own()).orElse(false)) {
        nodes.evict(conflict.own(), inUse(conflict.other(), conflict.own()));
      }
    } finally {
      conflicts.release(conflict.own().ticket(), 1);
      resolving.remove(conflict.own().name());
    }
  }

  private static String inUse(Location other, Registration claimant) {
    return NodeRegistry.inUse(other.registration(), claimant, ", on another rendezvous");
  }

  /** Probes the other holder, and returns the answer of its server, if one comes. */
  private Optional<Boolean> keepsName(Location other, Registration claimant)
      throws InterruptedIOException {
    long incarnation = other.registration().entry().incarnation();
    return results.ask(
        request ->
            peers.send(
                claimant.ticket(),
                new Probe(other.server(), 0, directory.self, request, incarnation, claimant)),
        timeout,
        () -> directory.nextHop(other.server()).isPresent());
  }

  /** Acts on a probe only if its claimant has signed for the name. */
  public void receive(PeerLink from, Probe probe, UpdateVerifier verifier) {
    if (probe.to() != directory.self) {
      peers.send(from.ticket, probe);
      return;
    }
    Registration claimant = verifier.verify(probe.claimant());
    if (claimant.credential() != null
        && directory.serves(probe.from(), claimant.proof().serverSite())
        && probes.tryTake(claimant.ticket(), 1)) {
      tasks.start("probe", () -> answer(probe, claimant));
    }
  }

  private void answer(Probe probe, Registration claimant) throws InterruptedIOException {
    try {
      boolean keeps = nodes.keepsName(probe.incarnation(), claimant);
      peers.send(claimant.ticket(), new ProbeResult(probe.from(), 0, probe.request(), keeps));
    } finally {
      probes.release(claimant.ticket(), 1);
    }
  }

  public void receive(PeerLink from, ProbeResult result) {
    if (result.to() == directory.self) {
      results.answer(result.request(), result.alive());
    } else {
      peers.send(from.ticket, result);
    }
  }
}
