package io.weft.cli.exec;

import io.weft.Connection;
import io.weft.internal.lifecycle.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Writes one standard stream to its sink from a thread of its own. It queues at most a window, so
 * the thread that reads the connection never waits for a sink. It closes the sink only when the
 * whole stream has arrived.
 */
final class StreamReceiver implements Runnable {
  private static final int CREDIT_STEP_BYTES = ExecMessage.WINDOW_BYTES / 4;

  private final int stream;
  private final WritableByteChannel sink;
  private final Connection connection;
  private final StreamObserver observer;
  private volatile @Nullable IOException sinkFailure;
  private volatile boolean delivered;
  private long receivedBytes;

  // Guarded by this.
  private final Queue<ExecMessage> queue = new ArrayDeque<>();
  private long uncreditedBytes;
  private @Nullable Connection bulk;
  private boolean moved;
  private boolean ended;
  private boolean stopped;

  StreamReceiver(
      int stream, WritableByteChannel sink, Connection connection, StreamObserver observer) {
    this.stream = stream;
    this.sink = sink;
    this.connection = connection;
    this.observer = observer;
  }

  @Override
  public void run() {
    try {
      int owed = 0;
      ExecMessage next = take();
      for (; next.kind() == ExecMessage.Kind.DATA; next = take()) {
        deliver(ByteBuffer.wrap(next.payload()));
        observer.carried(stream, next.payload().length);
        owed += next.payload().length;
        if (owed >= CREDIT_STEP_BYTES) {
          returnCredit(owed);
          owed = 0;
        }
      }
      if (next.kind() == ExecMessage.Kind.MOVE) {
        receiveBulk();
        next = take();
      }
      // A node that exits ends a bulk connection cleanly, so only the count proves the end.
      if (next.number(Long.MAX_VALUE) != receivedBytes) {
        throw new EOFException(
            "stream " + stream + " was cut short after " + receivedBytes + " bytes");
      }
      closeSink();
      delivered = true;
      observer.delivered();
    } catch (IOException e) {
      observer.failed(e);
    }
  }

  /** Queues a message from the sender. */
  synchronized void accept(ExecMessage message) throws ProtocolException {
    boolean data = message.kind() == ExecMessage.Kind.DATA;
    boolean move = message.kind() == ExecMessage.Kind.MOVE;
    if (ended
        || (moved && (data || move))
        || (move && bulk == null)
        || (data && message.payload().length == 0)) {
      throw message.unexpected();
    }
    uncreditedBytes += data ? message.payload().length : 0;
    if (uncreditedBytes > ExecMessage.WINDOW_BYTES) {
      throw new ProtocolException("stream " + stream + " has more data than its window allows");
    }
    moved |= move;
    ended = !data && !move;
    queue.add(message);
    notifyAll();
  }

  /** Names the connection to which the sender may move the stream. */
  synchronized void expect(Connection target) {
    bulk = target;
  }

  /** Says that no further message will come. What is queued is still written. */
  synchronized void stop() {
    stopped = true;
    notifyAll();
  }

  /** Returns whether the last message has come. */
  synchronized boolean hasEnded() {
    return ended;
  }

  /** Returns whether the whole stream has gone to the sink, or has been dropped after a failure. */
  boolean isDelivered() {
    return delivered;
  }

  @Nullable IOException sinkFailure() {
    return sinkFailure;
  }

  private synchronized ExecMessage take() throws IOException {
    while (queue.isEmpty()) {
      if (stopped) {
        throw new ClosedChannelException();
      }
      try {
        wait();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
    }
    return queue.remove();
  }

  private void returnCredit(int bytes) {
    synchronized (this) {
      uncreditedBytes -= bytes;
    }
    ExecMessage.of(ExecMessage.Kind.CREDIT, stream, bytes).offer(connection);
  }

  private void receiveBulk() throws IOException {
    Connection source;
    synchronized (this) {
      source = Objects.requireNonNull(bulk);
    }
    ByteBuffer buffer = ByteBuffer.allocateDirect(StreamSender.BULK_BUFFER_BYTES);
    while (source.read(buffer.clear()) >= 0) {
      deliver(buffer.flip());
    }
  }

  private void deliver(ByteBuffer data) {
    receivedBytes += data.remaining();
    try {
      while (sinkFailure == null && data.hasRemaining()) {
        sink.write(data);
      }
    } catch (IOException e) {
      sinkFailure = e;
      ExecMessage.of(ExecMessage.Kind.DISCARD, stream).offer(connection);
    }
  }

  private void closeSink() {
    try {
      sink.close();
    } catch (IOException e) {
      if (sinkFailure == null) {
        sinkFailure = e;
      }
    }
  }
}
