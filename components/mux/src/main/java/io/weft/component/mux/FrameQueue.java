package io.weft.component.mux;

import io.weft.internal.buffer.ObjectPool;
import io.weft.support.flow.FrameTransport;
import io.weft.support.flow.Frames;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Puts frames into the transport, and queues them while it has no room. A stream has at most one
 * data frame in this FIFO queue, so streams are served round-robin. Urgent frames, such as credit,
 * go first.
 */
final class FrameQueue {
  private static final int LARGE_BYTES = Frames.HEADER_BYTES + Frames.MAX_DATA_BYTES;
  private static final ObjectPool<ByteBuffer> LARGE =
      new ObjectPool<>(16, () -> ByteBuffer.allocate(LARGE_BYTES));

  /** Far more than a correct peer causes: a stream queues only a few until the peer reads them. */
  private static final int MAX_FRAMES = 256 * 1024;

  private static final int MAX_URGENT_BYTES = 16 << 20;

  private record Frame(ByteBuffer bytes, @Nullable Runnable taken) {}

  private final FrameTransport transport;

  // Guarded by this.
  private final ArrayDeque<Frame> urgent = new ArrayDeque<>();
  private final ArrayDeque<Frame> ordered = new ArrayDeque<>();
  private final ByteBuffer header = ByteBuffer.allocate(Frames.HEADER_BYTES);
  private final ByteBuffer nothing = ByteBuffer.allocate(0);
  private long urgentBytes;

  /** The rest of a frame that the transport had room for only a part of. */
  private @Nullable ByteBuffer begun;

  /** Whether any bytes wait here. Changed under this. */
  private volatile boolean waiting;

  FrameQueue(FrameTransport transport) {
    this.transport = transport;
  }

  /** Puts a frame that may overtake its stream's data. */
  void putUrgent(int type, long stream, long value) {
    put(urgent, type, stream, value);
  }

  void put(int type, long stream, long value) {
    put(ordered, type, stream, value);
  }

  private synchronized void put(ArrayDeque<Frame> queue, int type, long stream, long value) {
    if (!waiting && transport.room() >= Frames.HEADER_BYTES) {
      transport.put(Frames.put(header.clear(), type, stream, value).flip(), nothing, 0);
    } else {
      ByteBuffer bytes = ByteBuffer.allocate(Frames.HEADER_BYTES);
      add(queue, new Frame(Frames.put(bytes, type, stream, value).flip(), null));
    }
  }

  /** Puts one data frame that may overtake all but urgent frames. */
  synchronized void putUrgentData(long stream, byte[] data) {
    ByteBuffer frame = ByteBuffer.allocate(Frames.HEADER_BYTES + data.length);
    add(
        urgent,
        new Frame(Frames.put(frame, Frames.DATA, stream, data.length).put(data).flip(), null));
    drain();
  }

  private synchronized void add(ArrayDeque<Frame> queue, Frame frame) {
    queue.add(frame);
    urgentBytes += queue.equals(urgent) ? frame.bytes.remaining() : 0;
    waiting = true;
  }

  /**
   * Puts one frame of up to {@code count} bytes straight into the transport.
   *
   * @return its length: 0 if there is no room, or other frames wait for it
   */
  synchronized int tryPutData(long stream, ByteBuffer src, int count) {
    int length = waiting ? 0 : Math.clamp(transport.room() - Frames.HEADER_BYTES, 0, count);
    if (length > 0) {
      transport.put(Frames.put(header.clear(), Frames.DATA, stream, length).flip(), src, length);
    }
    return length;
  }

  /**
   * Queues {@code count} bytes of {@code src}, and runs {@code taken} when they leave the queue.
   */
  void queueData(long stream, ByteBuffer src, int count, Runnable taken) {
    int size = Frames.HEADER_BYTES + count;
    ByteBuffer frame = size > LARGE_BYTES / 4 ? LARGE.take().clear() : ByteBuffer.allocate(size);
    Frames.put(frame, Frames.DATA, stream, count);
    src.get(frame.array(), Frames.HEADER_BYTES, count);
    add(ordered, new Frame(frame.limit(size).position(0), taken));
  }

  /** Moves as many bytes into the transport as it has room for. */
  void drain() {
    if (!waiting) {
      return;
    }
    synchronized (this) {
      for (int room; waiting && (room = transport.room()) > 0; ) {
        ByteBuffer bytes = begun != null ? begun : takeNext();
        begun = bytes;
        transport.put(nothing, bytes, Math.min(room, bytes.remaining()));
        if (!bytes.hasRemaining()) {
          begun = null;
          waiting = !urgent.isEmpty() || !ordered.isEmpty();
          if (bytes.capacity() == LARGE_BYTES) {
            LARGE.give(bytes);
          }
        }
      }
    }
  }

  private ByteBuffer takeNext() {
    urgentBytes -= urgent.isEmpty() ? 0 : urgent.element().bytes.remaining();
    Frame frame = (urgent.isEmpty() ? ordered : urgent).remove();
    if (frame.taken != null) {
      frame.taken.run();
    }
    return frame.bytes;
  }

  boolean isWaiting() {
    return waiting;
  }

  /** Returns whether so much waits that nothing new should begin. */
  synchronized boolean isOverloaded() {
    return urgent.size() + ordered.size() > MAX_FRAMES || urgentBytes > MAX_URGENT_BYTES;
  }
}
