package io.weft.cli.forward;

import io.weft.Poller;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * One end of a {@link Bridge}: a stream with the non-blocking calls of {@link io.weft.Connection}.
 * A failure throws an exception that names this end, and so does {@code toString}.
 */
interface BridgeEnd {
  /** Adds this end to a poller, with an interest in reading. */
  <T> Poller.Key register(Poller<T> poller, T attachment);

  /** Returns the number of bytes read: 0 if none has arrived, and -1 at the clean end. */
  int tryRead(ByteBuffer dst) throws IOException;

  /** Returns whether to read again after a read that gave bytes, without waiting for the poller. */
  boolean wantsAnotherRead();

  int tryWrite(ByteBuffer src) throws IOException;

  /** Sends what {@link #tryWrite} held back, and returns whether all is sent. */
  boolean tryFlush() throws IOException;

  /** Queues the clean end, which {@link #tryFlush} sends. */
  void tryShutdownOutput() throws IOException;

  /**
   * Closes so that the other party reads all that was written, and then a clean end.
   *
   * @return completes with false if that is found not to have arrived
   */
  CompletableFuture<Boolean> finish();

  /** Resets the connection. It does nothing after {@link #finish}. */
  void abort();
}
