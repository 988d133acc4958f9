package io.weft.cli.exec;

import io.weft.Connection;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Sends one standard stream from a thread of its own: in messages while it has credit, and as plain
 * bytes once it has moved to a bulk connection.
 */
final class StreamSender implements Runnable {
  /** For a bulk stream, at both ends. */
  static final int BULK_BUFFER_BYTES = 512 << 10;

  private static final int MESSAGE_BYTES = 32 << 10;

  private final int stream;
  private final ReadableByteChannel source;
  private final Connection connection;
  private final StreamObserver observer;
  private volatile boolean discarded;
  private volatile boolean ended;
  private long sentBytes;

  // Guarded by this.
  private long credit = ExecMessage.WINDOW_BYTES;
  private @Nullable Connection bulk;
  private boolean stopped;

  StreamSender(
      int stream, ReadableByteChannel source, Connection connection, StreamObserver observer) {
    this.stream = stream;
    this.source = source;
    this.connection = connection;
    this.observer = observer;
  }

  @Override
  public void run() {
    try {
      Connection target = sendMessages();
      if (target != null) {
        ExecMessage.of(ExecMessage.Kind.MOVE, stream).send(connection);
        ByteBuffer buffer = ByteBuffer.allocateDirect(BULK_BUFFER_BYTES);
        while (fill(buffer.clear())) {
          target.write(buffer);
        }
        target.shutdownOutput();
      }
      ended = true;
      ExecMessage.of(ExecMessage.Kind.END, stream, sentBytes).send(connection);
    } catch (IOException e) {
      if (!discarded) {
        observer.failed(e);
      }
    }
  }

  /** Returns whether the source has been read to its end, or discarded. */
  boolean hasEnded() {
    return ended;
  }

  /** Handles a message from the receiver. */
  void accept(ExecMessage message) throws ProtocolException {
    if (message.kind() == ExecMessage.Kind.DISCARD) {
      discard();
    } else {
      synchronized (this) {
        credit += message.number(ExecMessage.WINDOW_BYTES - credit);
        notifyAll();
      }
    }
  }

  /** Ends the stream, since nobody wants the rest. A program that writes more gets SIGPIPE. */
  void discard() {
    discarded = true;
    stop();
  }

  /** Sends the rest on that connection. */
  synchronized void moveTo(Connection target) {
    bulk = target;
    notifyAll();
  }

  /** Closes the source. Unless it was discarded, the receiver is told of no end. */
  void stop() {
    synchronized (this) {
      stopped = true;
      notifyAll();
    }
    Resources.closeQuietly(source);
  }

  /** Returns the bulk connection, or null at the end of the source. */
  private @Nullable Connection sendMessages() throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(MESSAGE_BYTES);
    while (true) {
      synchronized (this) {
        while (credit == 0 && bulk == null && !stopped) {
          try {
            wait();
          } catch (InterruptedException e) {
            throw Threads.interrupted();
          }
        }
        if (bulk != null) {
          return bulk;
        }
        buffer.clear().limit((int) Math.min(credit, MESSAGE_BYTES));
      }
      if (!fill(buffer)) {
        return null;
      }
      synchronized (this) {
        credit -= buffer.limit();
      }
      byte[] data = Arrays.copyOf(buffer.array(), buffer.limit());
      new ExecMessage(ExecMessage.Kind.DATA, stream, data).send(connection);
      observer.carried(stream, data.length);
    }
  }

  /** Reads and flips the buffer, and returns false at the end. */
  private boolean fill(ByteBuffer buffer) throws IOException {
    try {
      synchronized (this) {
        if (stopped) {
          throw new ClosedChannelException();
        }
      }
      if (source.read(buffer) < 0) {
        return false;
      }
    } catch (IOException e) {
      if (discarded) {
        return false;
      }
      throw e;
    }
    sentBytes += buffer.flip().limit();
    return true;
  }
}
