package io.weft.mpi.job;

import io.weft.Listener;
import io.weft.Node;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * One rank's view of its job. It is thread-safe.
 *
 * <p>A job fails as a whole: when a rank dies or aborts, every rank is notified, and a rank that
 * has a process of its own then exits.
 */
public interface Job extends Closeable {
  /** The service on which every rank takes the connections of others. */
  String SERVICE = "mpi";

  /** Returns this rank's node. */
  Node node();

  /** Returns the owners that the job may connect with. */
  JobAccess access();

  /** Returns the listener of {@link #SERVICE}. Every rank's is open before any has its job. */
  Listener listener();

  /** Returns this rank's number. */
  int rank();

  /** Returns where each rank is, in the order of their numbers. */
  List<RankLocation> locations();

  /** Returns the number of ranks. */
  default int size() {
    return locations().size();
  }

  /** Returns the variables that this rank was started with. */
  Map<String, String> environment();

  /** Completes, on any thread, when the job has failed. */
  CompletableFuture<JobFailure> failure();

  /**
   * Ends every rank of the job. In a rank that has a process of its own it does not return.
   *
   * @param code the exit status, which becomes 1 if a shell would see it as 0
   * @param reason what follows "rank N", such as "aborted with code 3"
   */
  void abort(int code, String reason);

  /**
   * Ends the job because the connection to {@code rank} broke, and blames that rank. It does not
   * block. After {@link #leave} it does nothing.
   */
  void lost(int rank, IOException cause);

  /**
   * Waits for the end of this process, for a few seconds at most, if it is on its way out. An error
   * that only follows from that would hide the report of the cause.
   */
  default void awaitEndIfEnding() {}

  /**
   * Says that this rank has finalized. The result completes when all have, or fails with the job.
   * Until then the caller keeps its connections open, and goes on serving them.
   */
  CompletableFuture<Void> leave();

  /**
   * Closes the listener, and the node unless others use it. Before {@link #leave} it is a death.
   *
   * @throws IOException if bytes that were sent to another job were not delivered
   */
  @Override
  void close() throws IOException;
}
