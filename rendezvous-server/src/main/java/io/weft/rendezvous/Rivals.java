package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.rendezvous.Directory.Dispute;
import io.weft.rendezvous.Directory.Found;
import io.weft.rendezvous.Fact.Holder;
import io.weft.rendezvous.PeerMessage.Probe;
import io.weft.rendezvous.PeerMessage.Verdict;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps a name to one live process across servers. A newcomer's server has any other holder probed.
 * If it could not, because the two were apart or claimed at once, the server of the later one does
 * so when it hears of the earlier.
 */
final class Rivals {
  private static final Duration REVIEW_EVERY = Duration.ofMillis(250);

  /** For the way there and back, on top of the probe's own time. */
  private static final Duration TRAVEL_TIME = Duration.ofSeconds(2);

  private static final int MAX_PROBES = 1024;

  private final Directory directory;
  private final Residents residents;
  private final Peers peers;
  private final Tasks tasks;
  private final Duration patience;
  private final Requests<Boolean> verdicts = new Requests<>();
  private final Semaphore probes = new Semaphore(MAX_PROBES);
  private final AtomicBoolean reviewing = new AtomicBoolean();
  private final Set<NodeName> settling = ConcurrentHashMap.newKeySet();

  Rivals(Directory directory, Residents residents, Peers peers, Tasks tasks, Duration probeTime) {
    this.directory = directory;
    this.residents = residents;
    this.peers = peers;
    this.tasks = tasks;
    this.patience = probeTime.plus(TRAVEL_TIME);
  }

  /** Refuses a newcomer if another process has its name at another server, and answers there. */
  void check(Holder newcomer) throws IOException {
    for (Found rival : directory.holders(newcomer.name())) {
      if (rival.server() != directory.self
          && !rival.holder().sameProcess(newcomer)
          && lives(rival)) {
        throw new Refusal(inUse(rival));
      }
    }
  }

  /** Settles disputes from now on. A server that has never had a peer has none, and stays idle. */
  void startReviews() {
    if (!reviewing.getAndSet(true)) {
      tasks.start("review", this::review);
    }
  }

  private void review() {
    try {
      while (true) {
        Thread.sleep(REVIEW_EVERY);
        directory.review().forEach(this::settle);
      }
    } catch (InterruptedException closing) {
      // The rendezvous is closing.
    }
  }

  private void settle(Dispute dispute) {
    if (dispute.rival().holder().sameProcess(dispute.own())) {
      residents.evict(dispute.own(), "the node has moved to another rendezvous");
    } else if (settling.size() < MAX_PROBES && settling.add(dispute.own().name())) {
      tasks.start("dispute", () -> yieldIfAlive(dispute));
    }
  }

  private void yieldIfAlive(Dispute dispute) {
    try {
      if (lives(dispute.rival())) {
        residents.evict(dispute.own(), inUse(dispute.rival()));
      }
    } catch (InterruptedIOException closing) {
      // The rendezvous is closing.
    } finally {
      settling.remove(dispute.own().name());
    }
  }

  private static String inUse(Found rival) {
    return "the name %s is in use by a live node at %s, on another rendezvous; stop that one or choose another name"
        .formatted(rival.holder().name(), rival.holder().entry().address());
  }

  private boolean lives(Found rival) throws InterruptedIOException {
    Entry entry = rival.holder().entry();
    return verdicts
        .ask(
            request ->
                peers.send(
                    new Probe(
                        rival.server(),
                        0,
                        directory.self,
                        request,
                        entry.name(),
                        entry.incarnation())),
            patience,
            () -> directory.firstHop(rival.server()).isPresent())
        .orElse(false);
  }

  void receive(Probe probe) {
    if (probe.to() != directory.self) {
      peers.send(probe);
    } else if (probes.tryAcquire()) {
      tasks.start("probe", () -> answer(probe));
    }
  }

  private void answer(Probe probe) {
    try {
      peers.send(
          new Verdict(
              probe.from(),
              0,
              probe.request(),
              residents.defends(probe.name(), probe.incarnation())));
    } catch (InterruptedIOException closing) {
      // The rendezvous is closing.
    } finally {
      probes.release();
    }
  }

  void receive(Verdict verdict) {
    if (verdict.to() == directory.self) {
      verdicts.answer(verdict.request(), verdict.alive());
    } else {
      peers.send(verdict);
    }
  }
}
