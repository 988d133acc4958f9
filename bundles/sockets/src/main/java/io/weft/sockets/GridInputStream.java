package io.weft.sockets;

import io.weft.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The input stream of a socket on the grid, with {@code available} and {@code shutdownInput}. */
final class GridInputStream extends InputStream {
  private static final int AHEAD_BYTES = 8192;

  private final Connection connection;
  private final SocketOptionTable options;
  private final ReentrantLock readLock = new ReentrantLock();

  /** The thread that is blocked in a read. Another thread clears it only under this monitor. */
  private final AtomicReference<@Nullable Thread> reader = new AtomicReference<>();

  private volatile boolean shut;

  /** What {@link #available} had to read in order to count it. Guarded by readLock. */
  private ByteBuffer readAhead = ByteBuffer.allocate(0);

  /** A failure that {@link #available} met, kept for a read. Guarded by readLock. */
  private @Nullable IOException failure;

  GridInputStream(Connection connection, SocketOptionTable options) {
    this.connection = connection;
    this.options = options;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    ByteBuffer dst = ByteBuffer.wrap(bytes, offset, length);
    if (length == 0) {
      return 0;
    }
    readLock.lock();
    try {
      if (readAhead.hasRemaining() && connection.isOpen() && !shut) {
        int count = Math.min(length, readAhead.remaining());
        readAhead.get(bytes, offset, count);
        return count;
      }
      if (failure != null && connection.isOpen()) {
        throw SocketExceptions.translate(failure);
      }
      return BlockingCalls.call(options.timeoutMillis(), timeout -> readUnlessShut(dst, timeout));
    } finally {
      readLock.unlock();
    }
  }

  private int readUnlessShut(ByteBuffer dst, Duration timeout) throws IOException {
    reader.set(Thread.currentThread());
    try {
      if (shut && connection.isOpen()) {
        return -1;
      }
      connection.setReadTimeout(timeout);
      return connection.read(dst);
    } catch (IOException e) {
      if (shut && BlockingCalls.isInterrupt(e)) {
        return -1;
      }
      throw e;
    } finally {
      if (reader.getAndSet(null) == null) {
        clearShutdownInterrupt();
      }
    }
  }

  private synchronized void clearShutdownInterrupt() {
    Thread.interrupted();
  }

  /** Ends the input. Only an interrupt ends a blocked read and leaves the output usable. */
  synchronized void shutdown() {
    shut = true;
    Thread blocked = reader.getAndSet(null);
    if (blocked != null) {
      blocked.interrupt();
    }
  }

  @Override
  public int available() throws IOException {
    if (!connection.isOpen()) {
      throw SocketExceptions.closed();
    }
    if (shut || !readLock.tryLock()) {
      return 0;
    }
    try {
      if (readAhead.capacity() == 0) {
        readAhead = ByteBuffer.allocate(AHEAD_BYTES).flip();
      }
      if (failure == null && readAhead.remaining() < AHEAD_BYTES) {
        readAhead();
      }
      return readAhead.remaining();
    } finally {
      readLock.unlock();
    }
  }

  private void readAhead() {
    try {
      connection.tryRead(readAhead.compact());
    } catch (IOException e) {
      failure = e;
    } finally {
      readAhead.flip();
    }
  }
}
