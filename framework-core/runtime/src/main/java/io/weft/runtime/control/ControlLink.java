package io.weft.runtime.control;

import io.weft.Poller;
import io.weft.internal.framing.FrameReader;
import io.weft.runtime.signal.Signal;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** One link of a control channel: signals in frames, and a queue so that sending never blocks. */
final class ControlLink {
  final BlockingLink link;
  private final FrameReader frames;

  // Guarded by this.
  private final ArrayDeque<ByteBuffer> queue = new ArrayDeque<>();
  private int queuedBytes;
  private Poller.@Nullable Key key;
  private boolean reading;
  private boolean backlog;

  ControlLink(BlockingLink link) {
    this.link = link;
    this.frames = new FrameReader(link);
  }

  synchronized void watch(Poller.Key registered) {
    key = registered;
    registered.interest(reading, backlog);
  }

  synchronized void setReading(boolean now) {
    reading = now;
    if (key != null) {
      key.interest(now, backlog);
    }
  }

  /** Returns the next signal, or null if none has wholly arrived. For the loop's thread. */
  @Nullable Signal tryRead() throws IOException {
    byte[] frame = frames.tryRead();
    return frame == null ? null : Signal.decode(frame);
  }

  synchronized void send(Signal signal) throws IOException {
    ByteBuffer frame = FrameReader.frame(signal.encode());
    queue.add(frame);
    queuedBytes += frame.remaining();
    flush();
  }

  /** A failure here leaves the closing to the reader, which first takes what has arrived. */
  synchronized void flush() throws IOException {
    boolean left = false;
    try {
      for (ByteBuffer frame; (frame = queue.peek()) != null && link.tryWrite(frame) > 0; ) {
        if (!frame.hasRemaining()) {
          queuedBytes -= queue.remove().limit();
        }
      }
      left = !link.tryFlush() || !queue.isEmpty();
    } finally {
      if (left != backlog && key != null) {
        key.interest(reading, left);
      }
      backlog = left;
    }
  }

  synchronized int queuedBytes() {
    return queuedBytes;
  }
}
