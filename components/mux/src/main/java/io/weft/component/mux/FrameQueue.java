package io.weft.component.mux;

import io.weft.internal.buffer.ObjectPool;
import io.weft.support.flow.Frames;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The send queue of a shared link. A stream has at most one data frame in this FIFO queue, so
 * streams are served round-robin. Urgent frames, such as credit, go first.
 */
final class FrameQueue {
  private static final int LARGE_BYTES = Frames.HEADER_BYTES + Frames.MAX_DATA_BYTES;
  private static final int SMALL_BYTES = 4 * 1024;
  private static final ObjectPool<ByteBuffer> LARGE =
      new ObjectPool<>(16, () -> ByteBuffer.allocate(LARGE_BYTES));

  private record Frame(ByteBuffer bytes, @Nullable Runnable taken) {}

  // Guarded by this.
  private final ArrayDeque<Frame> urgent = new ArrayDeque<>();
  private final ArrayDeque<Frame> ordered = new ArrayDeque<>();

  // For the wire's writer.
  private final ByteBuffer batch = ByteBuffer.allocate(SMALL_BYTES);
  private @Nullable ByteBuffer inFlight;

  /** Queues a frame that may overtake its stream's data. */
  synchronized void putUrgent(int type, long stream, long value) {
    urgent.add(controlFrame(type, stream, value));
  }

  synchronized void put(int type, long stream, long value) {
    ordered.add(controlFrame(type, stream, value));
  }

  private static Frame controlFrame(int type, long stream, long value) {
    return new Frame(
        Frames.put(ByteBuffer.allocate(Frames.HEADER_BYTES), type, stream, value).flip(), null);
  }

  /**
   * Queues {@code count} bytes of {@code src}, and runs {@code taken} when they leave the queue.
   */
  void putData(long stream, ByteBuffer src, int count, Runnable taken) {
    int size = Frames.HEADER_BYTES + count;
    ByteBuffer frame = size > LARGE_BYTES / 4 ? LARGE.take().clear() : ByteBuffer.allocate(size);
    Frames.put(frame, Frames.DATA, stream, count);
    src.get(frame.array(), Frames.HEADER_BYTES, count);
    synchronized (this) {
      ordered.add(new Frame(frame.limit(size).position(0), taken));
    }
  }

  /** Returns one large frame, or as many small ones as fit together, or null. */
  synchronized @Nullable ByteBuffer take() {
    if (inFlight != null) {
      LARGE.give(inFlight);
      inFlight = null;
    }
    batch.clear();
    while (!urgent.isEmpty() || !ordered.isEmpty()) {
      ArrayDeque<Frame> queue = urgent.isEmpty() ? ordered : urgent;
      ByteBuffer bytes = queue.element().bytes();
      boolean fits = bytes.remaining() <= batch.remaining();
      if (!fits && batch.position() > 0) {
        break;
      }
      Runnable taken = queue.remove().taken();
      if (taken != null) {
        taken.run();
      }
      if (!fits) {
        inFlight = bytes.capacity() == LARGE_BYTES ? bytes : null;
        return bytes;
      }
      batch.put(bytes);
    }
    return batch.flip().hasRemaining() ? batch : null;
  }

  synchronized boolean hasUrgent() {
    return !urgent.isEmpty();
  }

  synchronized int size() {
    return urgent.size() + ordered.size();
  }
}
