package io.weft.mpi.engine;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.RankLocation;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rank's point-to-point engine. It is safe for many threads: one reentrant lock guards all of
 * it. The threads that wait make the progress.
 */
public final class Engine implements Closeable {
  final Limits limits;
  final Progress progress;
  final Connections connections;
  final Stock stock = new Stock(this);
  final Mailboxes mailboxes = new Mailboxes();

  /** Whether the intake is in use. */
  boolean reading;

  private final Job job;
  private final RankLocation here;
  private final Context world;
  private final Context self;

  /** Changed under the lock and its own monitor, so either is enough to read it. */
  private final Map<String, Peer> peers = new HashMap<>();

  /** Peers to which a write has failed, and whose last frames are yet to be read. */
  private final Map<Peer, IOException> broken = new LinkedHashMap<>();

  private volatile @Nullable Thread assistant;

  /** Starts to serve the other ranks of the job. The caller closes the job after the engine. */
  @SuppressWarnings("FutureReturnValueIgnored") // Failing does not throw.
  public Engine(Job job) throws IOException {
    this.job = job;
    here = job.locations().get(job.rank());
    limits = Limits.of(job.environment(), job.size());
    progress = new Progress(job.node().newPoller());
    connections = new Connections(this, job);
    List<Peer> everyone = job.locations().stream().map(this::peer).toList();
    // Every rank opens these first, so their numbers are known.
    int worldId = mailboxes.open();
    int selfId = mailboxes.open();
    int[] worldIds = new int[job.size()];
    Arrays.fill(worldIds, worldId);
    world = new Context(this, job.rank(), new Roster(everyone, worldIds), null);
    self =
        new Context(
            this, 0, new Roster(List.of(everyone.get(job.rank())), new int[] {selfId}), null);
    job.failure().thenAccept(failure -> fail(failure.message()));
    connections.listen();
    if (limits.progressThread()) {
      assist();
    }
  }

  /** Starts the thread that makes progress while the program makes no call, unless it runs. */
  public synchronized void assist() {
    if (assistant == null) {
      assistant = Thread.ofPlatform().name("weft-mpi-progress").daemon().start(progress::assist);
    }
  }

  /** Returns the job. */
  public Job job() {
    return job;
  }

  /** Returns the context of all the job's ranks. */
  public Context world() {
    return world;
  }

  /** Returns the context of this rank alone. */
  public Context self() {
    return self;
  }

  /** Takes the lock, to make several calls as one. A wait lets go of it meanwhile. */
  public void lock() {
    progress.lock();
  }

  /** Gives the lock back. */
  public void unlock() {
    progress.unlock();
  }

  /**
   * Advances a task, and all else, until it is finished. An interrupt does not end the wait.
   *
   * @throws Fault if the job has failed
   */
  public void await(Task task) {
    lock();
    try {
      progress.await(task);
    } finally {
      unlock();
    }
  }

  /** Makes progress without waiting, and tells whether the task is finished. */
  public boolean test(Task task) {
    lock();
    try {
      return progress.test(task);
    } finally {
      unlock();
    }
  }

  /** Has every thread's progress advance a task until it is finished, starting now. */
  public Running start(Task task) {
    lock();
    try {
      return progress.start(task);
    } finally {
      unlock();
    }
  }

  /** Has the tasks looked at again, after something that the engine cannot see has happened. */
  public void wake() {
    lock();
    try {
      progress.happened();
    } finally {
      unlock();
    }
  }

  /** Returns the process at that place, whose calls are answered from now on. */
  public Peer peer(RankLocation place) {
    lock();
    try {
      synchronized (peers) {
        Peer peer = peers.get(place.node());
        if (peer == null || peer.failure != null) {
          peer = new Peer(this, place, here);
          peers.put(place.node(), peer);
          peers.notifyAll();
        }
        return peer;
      }
    } finally {
      unlock();
    }
  }

  /** Waits until a process of that name is known. */
  Peer introduction(String node, Duration patience) throws IOException {
    Deadline deadline = Deadline.after(patience);
    synchronized (peers) {
      Peer peer;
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

  /** What a peer sent before it left still counts, although a write to it has failed. */
  void loseAfterReading(Peer peer, IOException cause) {
    broken.putIfAbsent(peer, cause);
    settleLosses();
  }

  void settleLosses() {
    while (!reading && !broken.isEmpty()) {
      Peer peer = broken.keySet().iterator().next();
      IOException cause = requireNonNull(broken.remove(peer));
      Connection connection = peer.connection;
      if (connection != null) {
        peer.inlet.read(connection);
      }
      lose(peer, cause);
    }
  }

  /** Gives up a peer. One of this job takes the job with it. */
  void lose(Peer peer, IOException cause) {
    if (peer.failure != null) {
      return;
    }
    int rank = world.local().indexOf(peer);
    String who = rank < 0 ? peer.toString() : "rank " + rank;
    Fault fault = new Fault(ErrorClass.OTHER, "lost " + who + ": " + Text.reason(cause), cause);
    if (peer.connection != null) {
      peer.connection.abort();
    }
    if (rank >= 0) {
      job.lost(rank, cause);
    }
    peer.fail(fault);
    boolean orderly = cause instanceof EOFException;
    peer.unconfirmed &= !orderly;
    mailboxes.failReceives(
        receive ->
            receive.peer == null
                ? !orderly && requireNonNull(receive.channel).reaches(peer)
                : receive.peer.equals(peer),
        fault);
    progress.happened();
  }

  private void fail(String reason) {
    lock();
    try {
      progress.fail(new Fault(ErrorClass.OTHER, reason));
    } finally {
      unlock();
    }
  }

  /** Serves the others until every rank of the job has called this, and all frames have left. */
  @SuppressWarnings("FutureReturnValueIgnored") // Waking does not throw.
  public void leave() {
    await(() -> peers.values().stream().allMatch(peer -> peer.outlet.isIdle()));
    CompletableFuture<Void> left = job.leave();
    left.thenRun(this::wake);
    await(() -> left.isDone() && !left.isCompletedExceptionally());
  }

  /**
   * Says that the program needs no report at the end about these processes.
   *
   * @param lostOnly whether that holds only for those that are lost, and not after a disconnect
   */
  public void confirm(List<Peer> processes, boolean lostOnly) {
    lock();
    try {
      processes.forEach(peer -> peer.unconfirmed &= lostOnly && peer.failure == null);
    } finally {
      unlock();
    }
  }

  /**
   * Returns the loss of another job's process that was sent messages, if no call has reported it.
   */
  public Optional<Fault> unreportedLoss() {
    lock();
    try {
      return peers.values().stream()
          .filter(peer -> peer.unconfirmed && !world.local().contains(peer))
          .flatMap(peer -> Stream.ofNullable(peer.failure))
          .findFirst();
    } finally {
      unlock();
    }
  }

  /** Closes the connections, and ends the engine's threads. */
  @Override
  public void close() {
    connections.close();
    lock();
    try {
      Fault closed = new Fault(ErrorClass.OTHER, "MPI is finalized");
      progress.fail(closed);
      Set<Peer> own = Set.copyOf(world.local());
      for (Peer peer : peers.values()) {
        // A rank that has finalized receives nothing more, so only other jobs need delivery.
        if (peer.connection != null && own.contains(peer)) {
          peer.connection.abort();
        }
        Resources.closeQuietly(peer.connection);
        peer.fail(closed);
      }
    } finally {
      unlock();
    }
    progress.close();
    if (assistant != null) {
      try {
        assistant.join();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
