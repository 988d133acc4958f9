package io.weft.support.link;

import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The read side of a {@link BlockingLink}: blocking and non-blocking reads, read-ahead, and the
 * count of bytes received.
 */
final class ReadDirection extends LinkDirection {
  /** Bounds each discard, so that a peer that keeps sending cannot hold the closing thread. */
  private static final int MAX_DISCARDED_BYTES = 8 << 20;

  private static final int PROBE_BYTES = 32;
  private static final int DISCARD_BYTES = 32 * 1024;

  /** Bytes read from the link. Without the lock a stale value is too low, which is safe. */
  long received;

  volatile boolean ended;

  /** Null unless the link has been read ahead of its owner. */
  private volatile @Nullable ReadAheadBuffer ahead;

  ReadDirection(LinkState state) {
    super(Direction.READ, state);
  }

  int read(ByteBuffer dst, Deadline deadline, long timeoutNanos) throws IOException {
    enter(deadline, timeoutNanos);
    try {
      int count;
      while ((count = readOnce(dst)) == 0 && dst.hasRemaining()) {
        pause(deadline, timeoutNanos);
      }
      return count;
    } finally {
      leave();
    }
  }

  int tryRead(ByteBuffer dst) throws IOException {
    if (!tryEnter()) {
      return 0;
    }
    try {
      return readOnce(dst);
    } finally {
      leave();
    }
  }

  /** See {@link BlockingLink#readAhead}. */
  void readAhead(long maxBytes) throws IOException {
    if (!tryEnter()) {
      return;
    }
    try {
      Link link = link();
      ReadAheadBuffer buffer = Objects.requireNonNullElseGet(ahead, ReadAheadBuffer::new);
      ahead = buffer;
      try {
        while (!ended
            && buffer.size() < maxBytes
            && count(buffer.fill(link, maxBytes - buffer.size())) > 0) {
          // There may be more.
        }
      } catch (IOException | RuntimeException | LinkageError e) {
        throw fail(e);
      }
    } finally {
      leave();
    }
  }

  long bytesAhead() {
    ReadAheadBuffer buffer = ahead;
    return buffer == null ? 0 : buffer.size();
  }

  @Override
  boolean hasBuffered() {
    return ahead != null && (bytesAhead() > 0 || ended);
  }

  /** Counts and drops the input of a link that is closing. The caller holds the lock. */
  void discard(Link link) throws IOException {
    checkNotFailed();
    ByteBuffer scratch = ByteBuffer.allocate(PROBE_BYTES);
    long until = received + MAX_DISCARDED_BYTES;
    while (!ended && received < until && count(link.read(scratch.clear())) > 0) {
      if (scratch.capacity() < DISCARD_BYTES) {
        scratch = ByteBuffer.allocate(DISCARD_BYTES);
      }
    }
  }

  void dropAhead() {
    ahead = null;
  }

  private int count(int read) {
    if (read < 0) {
      ended = true;
    } else {
      received += read;
    }
    return read;
  }

  private int readOnce(ByteBuffer dst) throws IOException {
    if (dst.isReadOnly()) {
      throw new IllegalArgumentException("cannot read into a read-only buffer");
    }
    ReadAheadBuffer buffer = ahead;
    if (buffer != null && hasBuffered()) {
      state.checkOpen();
      return buffer.size() > 0 || !dst.hasRemaining() ? buffer.take(dst) : -1;
    }
    Link link = link();
    try {
      return dst.hasRemaining() ? count(link.read(dst)) : 0;
    } catch (IOException | RuntimeException | LinkageError e) {
      throw fail(e);
    }
  }
}
