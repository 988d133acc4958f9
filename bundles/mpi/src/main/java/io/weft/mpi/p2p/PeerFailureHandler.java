package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.Job;
import io.weft.mpi.progress.ProgressEngine;
import java.io.EOFException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Handles a broken connection: fails the peer's transfers, and tells the job. Call it under the
 * engine's lock.
 */
final class PeerFailureHandler {
  /** More than a link holds, even in its shortest records. */
  private static final int MAX_LAST_READS = 1 << 20;

  private final Job job;
  private final ProgressEngine progress;
  private final MailboxTable mailboxes;

  /** Peers to which a write has failed, and whose last frames are yet to be read. */
  private final Map<RankPeer, IOException> deferred = new LinkedHashMap<>();

  /** Reads share one buffer, so they must not nest. */
  private boolean reading;

  PeerFailureHandler(Job job, ProtocolState state) {
    this.job = job;
    this.progress = state.progress();
    this.mailboxes = state.mailboxes();
  }

  void beginRead() {
    reading = true;
  }

  void endRead() {
    reading = false;
  }

  /** Handles a failed write. What the peer sent before it left is still received. */
  void loseAfterReading(RankPeer peer, IOException cause) {
    deferred.putIfAbsent(peer, cause);
    processDeferred();
  }

  void processDeferred() {
    while (!reading && !deferred.isEmpty()) {
      RankPeer peer = deferred.keySet().iterator().next();
      IOException cause = requireNonNull(deferred.remove(peer));
      for (int i = 0; i < MAX_LAST_READS && peer.read(); i++) {
        // A link may return less than has arrived.
      }
      lose(peer, cause);
    }
  }

  /** Fails a peer. If it is a rank of this job, the whole job fails. */
  void lose(RankPeer peer, IOException cause) {
    if (peer.failure != null) {
      return;
    }
    String who = peer.jobRank < 0 ? peer.toString() : "rank " + peer.jobRank;
    Fault fault = new Fault(ErrorClass.OTHER, "lost " + who + ": " + Text.reason(cause), cause);
    if (peer.connection != null) {
      peer.connection.abort();
    }
    if (peer.jobRank >= 0) {
      job.lost(peer.jobRank, cause);
    }
    peer.fail(fault);
    boolean orderly = cause instanceof EOFException;
    peer.unconfirmed &= !orderly;
    mailboxes.failReceives(
        receive ->
            receive.peer == null
                ? !orderly && requireNonNull(receive.group).contains(peer)
                : receive.peer.equals(peer),
        fault);
    progress.signalEvent();
  }
}
