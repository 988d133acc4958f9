package io.weft;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A service on which a node accepts connections. Up to 1024 of them wait to be accepted. */
public interface Listener extends Closeable {
  /** Returns the service's name. */
  String service();

  /**
   * Waits for the next connection.
   *
   * @throws ClosedChannelException if the listener is closed, before or during the call
   * @throws InterruptedIOException if the thread is interrupted
   */
  Connection accept() throws IOException;

  /**
   * Waits for the next connection, for a limited time.
   *
   * @param timeout zero for no limit
   * @throws SocketTimeoutException if none came; the listener stays open
   */
  Connection accept(Duration timeout) throws IOException;

  /** Accepts in the background. Cancelling the future stops the wait. */
  CompletableFuture<Connection> acceptAsync();

  /**
   * Passes the connections that wait, and all later ones, to {@code handler} in place of {@link
   * #accept}, which then throws. It runs on the node's own threads, so it must not block. If it
   * throws, that connection is aborted.
   */
  void acceptWith(Consumer<Connection> handler);

  /** Stops accepting, and aborts the connections that wait. Accepted ones stay open. */
  @Override
  void close();
}
