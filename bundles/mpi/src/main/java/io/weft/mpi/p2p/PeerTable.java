package io.weft.mpi.p2p;

import io.weft.internal.lifecycle.Resources;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.RankLocation;
import io.weft.mpi.progress.ProgressEngine;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The processes that one rank knows, by node name, and the entry to the point-to-point protocol.
 * Call it under the engine's lock.
 */
public final class PeerTable {
  private final RankLocation here;
  private final ProtocolState state;
  private final PeerFailureHandler failures;
  private final RankConnector connector;
  private final List<RankPeer> jobPeers;

  /** Changed under the lock and its own monitor, so either is enough to read it. */
  private final Map<String, RankPeer> peers = new HashMap<>();

  /** Starts with the ranks of the job. It needs no lock. */
  public PeerTable(Job job, EngineLimits limits, ProgressEngine progress, MailboxTable mailboxes) {
    List<RankLocation> locations = job.locations();
    here = locations.get(job.rank());
    state = new ProtocolState(limits, progress, new MessagePools(progress), mailboxes);
    failures = new PeerFailureHandler(job, state);
    connector = new RankConnector(job, progress, failures);
    jobPeers =
        IntStream.range(0, locations.size())
            .mapToObj(rank -> peer(locations.get(rank), rank))
            .toList();
  }

  /** Starts to accept connections. The first mailboxes must be open. It needs no lock. */
  public void listen() {
    connector.listen(this::awaitPeer);
  }

  /**
   * Starts to connect a rank to its parent in the binomial tree of rank 0, and returns the
   * neighbours in that tree that will be connected: those on this host.
   */
  public List<RankPeer> connectTreeOnHost(int rank) {
    List<RankPeer> neighbours = new ArrayList<>();
    for (int bit = 1; bit < jobPeers.size(); bit <<= 1) {
      boolean toParent = (rank & bit) != 0;
      int other = rank ^ bit;
      if (other < jobPeers.size() && connector.isOnThisHost(jobPeers.get(other).location())) {
        neighbours.add(jobPeers.get(other));
        if (toParent) {
          connector.connect(jobPeers.get(other));
        }
      }
      if (toParent) {
        break;
      }
    }
    return neighbours;
  }

  /** Returns the processes of this job, by rank. */
  public List<RankPeer> jobPeers() {
    return jobPeers;
  }

  /**
   * Returns channel {@code index} of a context, whose mailboxes here start at {@code firstMailbox}.
   */
  public Channel channel(int rank, PeerGroup group, int firstMailbox, int index) {
    return new Channel(state, rank, group, firstMailbox, index);
  }

  /** Returns the process at that location, whose connections are accepted from now on. */
  public RankPeer peer(RankLocation location) {
    return peer(location, -1);
  }

  private RankPeer peer(RankLocation location, int jobRank) {
    synchronized (peers) {
      RankPeer peer = peers.get(location.node());
      if (peer == null || peer.failure != null) {
        peer = new RankPeer(state, failures, connector::connect, location, here, jobRank);
        peers.put(location.node(), peer);
        peers.notifyAll();
      }
      return peer;
    }
  }

  private RankPeer awaitPeer(String node, Duration timeout) throws IOException {
    Deadline deadline = Deadline.after(timeout);
    synchronized (peers) {
      RankPeer peer;
      while ((peer = peers.get(node)) == null || peer.failure != null) {
        if (deadline.expired()) {
          throw new IOException(node + " shares no communicator with this rank");
        }
        try {
          TimeUnit.NANOSECONDS.timedWait(peers, deadline.remainingNanos());
        } catch (InterruptedException e) {
          throw new InterruptedIOException("the engine has closed");
        }
      }
      return peer;
    }
  }

  /** Tells whether every frame has been written. */
  public boolean isIdle() {
    return peers.values().stream().allMatch(RankPeer::isIdle);
  }

  /**
   * Keeps these processes out of {@link #unreportedLoss}: all of them, or only those that are lost.
   */
  public void confirm(List<RankPeer> processes, boolean lostOnly) {
    processes.forEach(peer -> peer.unconfirmed &= lostOnly && peer.failure == null);
  }

  /**
   * Returns the loss of another job's process that was sent messages, if no call has reported it.
   */
  public Optional<Fault> unreportedLoss() {
    return peers.values().stream()
        .filter(peer -> peer.unconfirmed && peer.jobRank < 0)
        .flatMap(peer -> Stream.ofNullable(peer.failure))
        .findFirst();
  }

  /** Closes the connections, and fails all transfers with {@code reason}. */
  public void close(Fault reason) {
    connector.close();
    for (RankPeer peer : peers.values()) {
      // A rank that has finalized receives nothing more, so only other jobs need delivery.
      if (peer.connection != null && peer.jobRank >= 0) {
        peer.connection.abort();
      }
      Resources.closeQuietly(peer.connection);
      peer.fail(reason);
    }
  }
}
