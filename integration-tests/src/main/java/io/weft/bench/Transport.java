package io.weft.bench;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;

/**
 * The send and receive calls of Weft or of a peer, for the measuring loops. A process loads one
 * implementation, so its calls are inlined.
 */
interface Transport extends Closeable {
  /** One connection. */
  interface Wire extends Closeable {
    /** Sends all of {@code src}. */
    void send(ByteBuffer src) throws IOException;

    /** Fills {@code dst}. */
    void receive(ByteBuffer dst) throws IOException;
  }

  /** A wire on a blocking channel. */
  record ChannelWire(ByteChannel channel) implements Wire {
    @Override
    public void send(ByteBuffer src) throws IOException {
      while (src.hasRemaining()) {
        channel.write(src);
      }
    }

    @Override
    public void receive(ByteBuffer dst) throws IOException {
      while (dst.hasRemaining()) {
        if (channel.read(dst) < 0) {
          throw new EOFException("the other end has gone");
        }
      }
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }

  /** Makes this end the server, and returns its address. */
  String listen() throws IOException;

  Wire accept() throws IOException;

  Wire connect(String address) throws IOException;
}
