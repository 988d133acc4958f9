package io.weft;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;

/**
 * The joins and departures of a grid. It is safe for many threads.
 *
 * <p>The first events are the joins of the nodes that are present, the watching one included. For
 * each name, joins and departures alternate. While the rendezvous is away there are no events, and
 * afterwards there is one for each difference. If thousands of events wait, those that cancel each
 * other are dropped.
 */
public interface MemberWatcher extends Closeable {
  /**
   * Waits for the next event.
   *
   * @throws ClosedChannelException if the watcher or its node is closed
   * @throws InterruptedIOException if the thread is interrupted
   */
  MemberEvent take() throws IOException;

  /** Does the same for a limited time. With a timeout of zero it does not wait. */
  Optional<MemberEvent> poll(Duration timeout) throws IOException;

  /** Stops watching, and drops the events that wait. */
  @Override
  void close();
}
