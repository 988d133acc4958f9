package io.weft.component.shm;

import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;

/**
 * Wakes the other end of one ring through a Unix socket, which is written only while that end
 * sleeps. The kernel closes the socket when a process dies, which is how its peer finds out.
 *
 * <p>A thread that is about to sleep sets its flag and then checks the ring. The other end changes
 * the ring and then checks the flag. All four accesses are volatile, so at least one sees the
 * other's write.
 */
final class Doorbell {
  private final SocketChannel socket;
  private final ByteBuffer header;
  private final int myFlagAt;
  private final int theirFlagAt;
  private final ByteBuffer scratch = ByteBuffer.allocate(64);
  private final ByteBuffer signal = ByteBuffer.allocate(1);
  private boolean peerGone;

  Doorbell(SocketChannel socket, ByteBuffer header, int myFlagAt, int theirFlagAt) {
    this.socket = socket;
    this.header = header;
    this.myFlagAt = myFlagAt;
    this.theirFlagAt = theirFlagAt;
  }

  /** Wakes the other end, if it sleeps. */
  void ring() {
    if ((long) RecordLayout.WORD.getVolatile(header, theirFlagAt) != 0) {
      signal();
    }
  }

  private void signal() {
    RecordLayout.WORD.setVolatile(header, theirFlagAt, 0L);
    try {
      socket.write(signal.clear());
    } catch (IOException e) {
      peerGone = true;
    }
  }

  /** Asks to be woken. The caller then looks at the ring once more before it sleeps. */
  void arm(Watch watch) throws IOException {
    drain();
    RecordLayout.WORD.setVolatile(header, myFlagAt, 1L);
    watch.channel(socket, SelectionKey.OP_READ);
  }

  /** Discards earlier wake-ups, and notices whether the socket has been closed. */
  void drain() {
    try {
      peerGone |= socket.read(scratch.clear()) < 0;
    } catch (IOException e) {
      peerGone = true;
    }
  }

  boolean peerGone() {
    return peerGone;
  }

  void close() {
    Resources.closeQuietly(socket);
  }
}
