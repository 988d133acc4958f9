package io.weft;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/**
 * Serves many connections, on any mix of assemblies, from one thread. It spins briefly and then
 * sleeps. Readiness is a hint: a {@code try} call on a ready connection may still make no progress.
 * A connection that has ended or broken is ready, so that the next call reports it.
 *
 * <p>One thread polls; any thread may call the other methods.
 *
 * @param <T> what the caller attaches to each connection
 */
public interface Poller<T> extends Closeable {
  /** Receives a ready connection's attachment, on the polling thread. */
  @FunctionalInterface
  interface Handler<T> {
    /** Serves one connection. An exception ends the poll and reaches its caller. */
    void ready(T attachment, boolean readable, boolean writable) throws IOException;
  }

  /** One connection's place in a poller. It ends when the connection is closed. */
  interface Key {
    /** Says what to report from now on. */
    void interest(boolean read, boolean write);

    /** Stops all reports. */
    void cancel();
  }

  /** Adds a connection, with an interest in reading. */
  Key register(Connection connection, T attachment);

  /**
   * Adds a connected socket, with an interest in reading, so that one thread can copy between
   * sockets and connections. Cancel its key before you close it.
   *
   * @throws java.nio.channels.IllegalBlockingModeException if it is in blocking mode
   */
  Key register(SocketChannel socket, T attachment);

  /**
   * Waits until some connections are ready and passes each to {@code handler}.
   *
   * @param timeout how long to wait at most; zero only looks
   * @return how many were ready: 0 after the timeout or {@link #wakeup}
   */
  int poll(Duration timeout, Handler<T> handler) throws IOException;

  /**
   * Says that one thread polls continuously, and never blocks between polls or in a handler. That
   * thread then also reads and writes the paths below connections with {@code mux} or {@code
   * resume}. This saves a thread switch for each message, and sends small writes together. {@link
   * #poll} counts those paths among the ready ones. If the thread does block, all connections on
   * them wait for up to two seconds.
   */
  void dedicate();

  /** Makes the current or the next {@link #poll} return. */
  void wakeup();

  /** Releases the poller. Its connections stay open. */
  @Override
  void close();
}
