package io.weft.mpi.engine;

import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.PeerGroup;
import io.weft.mpi.p2p.RankPeer;
import io.weft.mpi.progress.ProgressEngine;
import io.weft.mpi.progress.ProgressTask;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The communication context of a communicator: its groups, and channels that no other communicator
 * shares.
 */
public final class Context {
  final Channel service;
  final Channel localService;

  private final MpiEngine engine;
  private final ProgressEngine progress;
  private final int rank;
  private final int firstMailbox;
  private final boolean inter;
  private final Channel user;
  private final Channel collective;
  private final Channel localCollective;
  private final AtomicInteger derived = new AtomicInteger();

  /** Guarded by the engine's lock. */
  private int holds;

  /** The caller holds the engine's lock. */
  Context(MpiEngine engine, int rank, PeerGroup local, @Nullable PeerGroup remote) {
    this.engine = engine;
    this.progress = engine.progress;
    this.rank = rank;
    firstMailbox = local.mailboxes()[rank];
    inter = remote != null;
    PeerGroup others = remote != null ? remote : local;
    user = engine.peers.channel(rank, others, firstMailbox, 0);
    collective = engine.peers.channel(rank, others, firstMailbox, 1);
    service = engine.peers.channel(rank, others, firstMailbox, 2);
    localCollective = engine.peers.channel(rank, local, firstMailbox, 3);
    localService = engine.peers.channel(rank, local, firstMailbox, 4);
  }

  public MpiEngine engine() {
    return engine;
  }

  /** Returns the engine's lock and wait loop. */
  public ProgressEngine progress() {
    return progress;
  }

  /** Returns this process's rank in the local group. */
  public int rank() {
    return rank;
  }

  public boolean isInter() {
    return inter;
  }

  /** Returns the group of this process, by rank. */
  public List<RankPeer> local() {
    return localService.peers();
  }

  /** Returns the group that messages go to: the other one, or else the local one. */
  public List<RankPeer> remote() {
    return user.peers();
  }

  /** Returns the channel of the program's own messages, to the {@link #remote} group. */
  public Channel user() {
    return user;
  }

  /** Returns the channel of collectives, to the {@link #remote} group. */
  public Channel collective() {
    return collective;
  }

  /** Returns a further channel for collectives, within the {@link #local} group. */
  public Channel localCollective() {
    return localCollective;
  }

  /**
   * Returns the tag for making the next context from this one. It is negative, unlike a program's
   * tags.
   */
  int nextTag() {
    return Channel.ANY - 1 - (derived.getAndIncrement() & (Integer.MAX_VALUE >> 1));
  }

  /**
   * Puts off {@link #close} until {@link #release}, for work that has receives yet to start. Call
   * it in a task.
   */
  public void hold() {
    holds++;
  }

  /** Ends a {@link #hold}. Call it in a task. */
  public void release() {
    holds--;
    progress.signalEvent();
  }

  /** Drops its mailboxes, once the work that is under way on them has finished. */
  public void close() {
    progress.start(
        () -> {
          boolean idle =
              holds == 0
                  && Stream.of(user, collective, service, localCollective, localService)
                      .allMatch(Channel::isIdle);
          if (idle) {
            engine.mailboxes.close(firstMailbox);
          }
          return idle;
        });
  }

  /** Returns the same work with a {@link #hold} from its first step to its last. */
  ProgressTask heldBy(ProgressTask work) {
    return new ProgressTask() {
      private boolean started;

      @Override
      public boolean advance() {
        if (!started) {
          started = true;
          hold();
        }
        boolean over = true;
        try {
          over = work.advance();
          return over;
        } finally {
          if (over) {
            release();
          }
        }
      }

      @Override
      public boolean suspend(Runnable resume) {
        return work.suspend(resume);
      }
    };
  }
}
