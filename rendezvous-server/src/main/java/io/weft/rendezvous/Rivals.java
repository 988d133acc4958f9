package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.internal.limit.FairShare;
import io.weft.rendezvous.Directory.Dispute;
import io.weft.rendezvous.Directory.Found;
import io.weft.rendezvous.Fact.Holder;
import io.weft.rendezvous.PeerMessage.Probe;
import io.weft.rendezvous.PeerMessage.Verdict;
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
final class Rivals {
  private static final Duration REVIEW_EVERY = Duration.ofMillis(250);

  /** Allows for the round trip between the servers, on top of the probe's own timeout. */
  private static final Duration TRAVEL_TIME = Duration.ofSeconds(2);

  private static final int PROBES_PER_TICKET = 1024;
  private static final int PROBES_IN_RESERVE = 256;

  private final Directory directory;
  private final Residents residents;
  private final Peers peers;
  private final Tasks tasks;
  private final Duration patience;
  private final Requests<Boolean> verdicts = new Requests<>();
  private final FairShare probes = new FairShare(PROBES_PER_TICKET, PROBES_IN_RESERVE);
  private final FairShare disputes = new FairShare(PROBES_PER_TICKET, PROBES_IN_RESERVE);
  private final AtomicBoolean reviewing = new AtomicBoolean();
  private final Set<NodeName> settling = ConcurrentHashMap.newKeySet();

  Rivals(Directory directory, Residents residents, Peers peers, Tasks tasks, Duration probeTime) {
    this.directory = directory;
    this.residents = residents;
    this.peers = peers;
    this.tasks = tasks;
    this.patience = probeTime.plus(TRAVEL_TIME);
  }

  /** Refuses a claimant if another process has the name at another server, and keeps it. */
  void check(Holder newcomer) throws IOException {
    for (Found rival : directory.holders(newcomer.name())) {
      if (rival.server() != directory.self
          && !rival.holder().sameProcess(newcomer)
          && keepsName(rival, newcomer).orElse(!rival.holder().sameOwner(newcomer))) {
        throw new Refusal(inUse(rival, newcomer));
      }
    }
  }

  /** Starts to check for conflicts. A server that has never had a peer has none, and stays idle. */
  void startReviews() {
    if (!reviewing.getAndSet(true)) {
      tasks.repeat("review", REVIEW_EVERY, () -> directory.review().forEach(this::settle));
    }
  }

  private void settle(Dispute dispute) {
    if (dispute.rival().holder().sameProcess(dispute.own())) {
      residents.evict(dispute.own(), "the node has moved to another rendezvous");
    } else if (!settling.contains(dispute.own().name())
        && disputes.tryTake(dispute.own().ticket(), 1)) {
      settling.add(dispute.own().name());
      tasks.start("dispute", () -> yieldIfKept(dispute));
    }
  }

  private void yieldIfKept(Dispute dispute) throws InterruptedIOException {
    try {
      if (keepsName(dispute.rival(), dispute.own()).orElse(false)) {
        residents.evict(dispute.own(), inUse(dispute.rival(), dispute.own()));
      }
    } finally {
      disputes.release(dispute.own().ticket(), 1);
      settling.remove(dispute.own().name());
    }
  }

  private static String inUse(Found rival, Holder claimant) {
    return Residents.inUse(rival.holder(), claimant, ", on another rendezvous");
  }

  /** Probes the other holder, and returns the answer of its server, if one comes. */
  private Optional<Boolean> keepsName(Found rival, Holder claimant) throws InterruptedIOException {
    long incarnation = rival.holder().entry().incarnation();
    return verdicts.ask(
        request ->
            peers.send(
                claimant.ticket(),
                new Probe(rival.server(), 0, directory.self, request, incarnation, claimant)),
        patience,
        () -> directory.firstHop(rival.server()).isPresent());
  }

  /** Acts on a probe only if its claimant has signed for the name. */
  void receive(PeerLink from, Probe probe, NewsVerifier verifier) {
    if (probe.to() != directory.self) {
      peers.send(from.ticket, probe);
      return;
    }
    Holder claimant = verifier.verify(probe.claimant());
    if (claimant.credential() != null
        && directory.serves(probe.from(), claimant.claim().serverSite())
        && probes.tryTake(claimant.ticket(), 1)) {
      tasks.start("probe", () -> answer(probe, claimant));
    }
  }

  private void answer(Probe probe, Holder claimant) throws InterruptedIOException {
    try {
      boolean keeps = residents.defends(probe.incarnation(), claimant);
      peers.send(claimant.ticket(), new Verdict(probe.from(), 0, probe.request(), keeps));
    } finally {
      probes.release(claimant.ticket(), 1);
    }
  }

  void receive(PeerLink from, Verdict verdict) {
    if (verdict.to() == directory.self) {
      verdicts.answer(verdict.request(), verdict.alive());
    } else {
      peers.send(from.ticket, verdict);
    }
  }
}
