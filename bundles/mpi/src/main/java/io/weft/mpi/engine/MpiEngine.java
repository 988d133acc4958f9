package io.weft.mpi.engine;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.Job;
import io.weft.mpi.p2p.EngineLimits;
import io.weft.mpi.p2p.MailboxTable;
import io.weft.mpi.p2p.PeerGroup;
import io.weft.mpi.p2p.PeerTable;
import io.weft.mpi.p2p.RankPeer;
import io.weft.mpi.progress.ProgressEngine;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * One rank's point-to-point engine. It is thread-safe: one reentrant lock guards all of it.
 * Progress is made by the threads that wait.
 */
public final class MpiEngine implements Closeable {
  final ProgressEngine progress;
  final PeerTable peers;
  final MailboxTable mailboxes = new MailboxTable();

  private final Job job;
  private final Context world;
  private final Context self;
  private volatile @Nullable Thread progressThread;

  /** Starts to serve the other ranks of the job. The caller closes the job after the engine. */
  @SuppressWarnings("FutureReturnValueIgnored") // Failing does not throw.
  public MpiEngine(Job job) throws IOException {
    this.job = job;
    EngineLimits limits = EngineLimits.of(job.environment(), job.size());
    progress = new ProgressEngine(job.node().newPoller());
    peers = new PeerTable(job, limits, progress, mailboxes);
    List<RankPeer> everyone = peers.jobPeers();
    // Every rank opens these first, so their numbers are known.
    int worldId = mailboxes.open();
    int selfId = mailboxes.open();
    int[] worldIds = new int[job.size()];
    Arrays.fill(worldIds, worldId);
    world = new Context(this, job.rank(), new PeerGroup(everyone, worldIds), null);
    self =
        new Context(
            this, 0, new PeerGroup(List.of(everyone.get(job.rank())), new int[] {selfId}), null);
    job.failure()
        .thenAccept(
            failure ->
                progress.runLocked(
                    () -> progress.fail(new Fault(ErrorClass.OTHER, failure.message()))));
    peers.listen();
    if (limits.progressThread()) {
      startProgressThread();
    }
  }

  /** Starts the thread that makes progress while the program makes no call, unless it runs. */
  public synchronized void startProgressThread() {
    if (progressThread == null) {
      progressThread = Threads.startDaemon("weft-mpi-progress", progress::runProgressThread);
    }
  }

  /**
   * Connects to a few ranks on this host, as every rank of the job must if one does. A process's
   * first connection takes far longer than later ones, and Init is where a program expects that.
   */
  public void connectOnHost() {
    for (RankPeer peer : progress.getLocked(() -> peers.connectTreeOnHost(job.rank()))) {
      progress.await(peer::isConnected);
    }
  }

  /** Returns the lock, and the loop that waits for communication. */
  public ProgressEngine progress() {
    return progress;
  }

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

  /**
   * Runs blocking work on another thread, so that the calling thread continues to make progress for
   * the other ranks. An I/O error becomes a fault that starts with {@code what}.
   */
  public <T> T callBlocking(ErrorClass error, String what, Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.startVirtual(
        "weft-mpi-call",
        () -> {
          task.run();
          progress.wake();
        });
    try {
      progress.await(task::isDone);
    } finally {
      task.cancel(true);
    }
    if (task.state() == Future.State.SUCCESS) {
      return task.resultNow();
    }
    Throwable cause = task.exceptionNow();
    throw new Fault(error, Text.printable(what + ": " + Text.reason(cause)), cause);
  }

  /** Serves the others until every rank of the job has called this, and all frames have left. */
  @SuppressWarnings("FutureReturnValueIgnored") // Waking does not throw.
  public void leave() {
    progress.await(peers::isIdle);
    CompletableFuture<Void> left = job.leave();
    left.thenRun(progress::wake);
    progress.await(() -> left.isDone() && !left.isCompletedExceptionally());
  }

  /**
   * Says that the program needs no report at the end about these processes.
   *
   * @param lostOnly whether that holds only for those that are lost, and not after a disconnect
   */
  public void confirm(List<RankPeer> processes, boolean lostOnly) {
    progress.runLocked(() -> peers.confirm(processes, lostOnly));
  }

  /**
   * Returns the loss of another job's process that was sent messages, if no call has reported it.
   */
  public Optional<Fault> unreportedLoss() {
    return progress.getLocked(peers::unreportedLoss);
  }

  /** Closes the connections, and ends the engine's threads. */
  @Override
  public void close() {

    Fault closed = new Fault(ErrorClass.OTHER, "MPI is finalized");
    progress.runLocked(
        () -> {
          progress.fail(closed);
          peers.close(closed);
        });
    progress.close();
    if (progressThread != null) {
      Threads.join(progressThread);
    }
  }
}
