package io.weft.sockets;

import io.weft.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The input of a socket on the grid. */
final class GridInput extends InputStream {
  private static final int AHEAD_BYTES = 8192;

  private final Connection connection;
  private final Options options;
  private final ReentrantLock turn = new ReentrantLock();

  /** The thread inside the connection's read. Whoever takes it out holds this object's monitor. */
  private final AtomicReference<@Nullable Thread> reader = new AtomicReference<>();

  private volatile boolean shut;

  /** What {@link #available} had to read in order to count it. Guarded by turn. */
  private ByteBuffer ahead = ByteBuffer.allocate(0);

  /** A failure that {@link #available} met, kept for a read. Guarded by turn. */
  private @Nullable IOException failure;

  GridInput(Connection connection, Options options) {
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
    turn.lock();
    try {
      if (ahead.hasRemaining() && connection.isOpen() && !shut) {
        int count = Math.min(length, ahead.remaining());
        ahead.get(bytes, offset, count);
        return count;
      }
      if (failure != null && connection.isOpen()) {
        throw Failures.translate(failure);
      }
      return Blocking.call(options.timeoutMillis(), timeout -> readUnlessShut(dst, timeout));
    } finally {
      turn.unlock();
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
      if (shut && Blocking.isInterrupt(e)) {
        return -1;
      }
      throw e;
    } finally {
      if (reader.getAndSet(null) == null) {
        forgetWakeUp();
      }
    }
  }

  private synchronized void forgetWakeUp() {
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
      throw Failures.closed();
    }
    if (shut || !turn.tryLock()) {
      return 0;
    }
    try {
      if (ahead.capacity() == 0) {
        ahead = ByteBuffer.allocate(AHEAD_BYTES).flip();
      }
      if (failure == null && ahead.remaining() < AHEAD_BYTES) {
        readAhead();
      }
      return ahead.remaining();
    } finally {
      turn.unlock();
    }
  }

  private void readAhead() {
    try {
      connection.tryRead(ahead.compact());
    } catch (IOException e) {
      failure = e;
    } finally {
      ahead.flip();
    }
  }
}
