package io.weft.grpc;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOutboundBuffer;
import io.weft.Connection;
import java.io.IOException;

/**
 * Moves a channel's queued buffers into its connection. HTTP/2 queues each frame as a header and a
 * body, so they are gathered first: else each would cost a system call, or a TLS record.
 */
final class GatheringWriter implements ChannelOutboundBuffer.MessageProcessor {
  private static final int MAX_BATCH_BYTES = 128 * 1024;

  /** A copy of the head of the queue, from which bytes go only when the connection takes them. */
  private ByteBuf batch = Unpooled.EMPTY_BUFFER;

  private boolean ended;

  /** Sends what fits, and tells whether that was all. */
  boolean send(ChannelOutboundBuffer queue, Connection connection, ByteBufAllocator allocator) {
    try {
      // Each removal runs listeners, which may queue more, or close the channel.
      while (!ended && !queue.isEmpty()) {
        if (!batch.isReadable()) {
          gather(queue, allocator);
        }
        int length = batch.readableBytes();
        int taken =
            length == 0
                ? 0
                : connection.tryWrite(batch.internalNioBuffer(batch.readerIndex(), length));
        if (taken == 0 && length > 0) {
          return false;
        }
        batch.skipBytes(taken);
        if (!batch.isReadable()) {
          release();
        }
        queue.removeBytes(taken);
      }
      if (!ended) {
        return connection.tryFlush();
      }
    } catch (IOException reportedByTheReader) {
      // A server that shuts down closes once it has written its last answer, while the client still
      // acknowledges what it reads. Failing here would lose the rest of that answer.
      close();
    }
    while (!queue.isEmpty()) {
      queue.remove();
    }
    return true;
  }

  private void gather(ChannelOutboundBuffer queue, ByteBufAllocator allocator) {
    int size = (int) Math.min(queue.totalPendingWriteBytes(), MAX_BATCH_BYTES);
    batch = allocator.directBuffer(size, size);
    try {
      queue.forEachFlushedMessage(this);
    } catch (Exception e) {
      throw new IllegalStateException("a queued buffer cannot be read", e);
    }
  }

  @Override
  public boolean processMessage(Object message) {
    ByteBuf part = (ByteBuf) message;
    batch.writeBytes(
        part, part.readerIndex(), Math.min(part.readableBytes(), batch.writableBytes()));
    return batch.isWritable();
  }

  /** Drops all output from now on. */
  void close() {
    ended = true;
    release();
  }

  private void release() {
    batch.release();
    batch = Unpooled.EMPTY_BUFFER;
  }
}
