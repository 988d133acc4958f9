package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Poller;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Sends one stream and checks another without blocking, and only when a poller says so. */
final class PolledTransfer {
  private static final int STREAM_BYTES = 8 * Payload.MIB;

  private final Connection connection;
  private final Poller.Key key;
  private final ByteBuffer src;
  private final Payload expected;

  /** Far smaller than a write, so that the path fills up. */
  private final ByteBuffer dst = ByteBuffer.allocate(10_000);

  private boolean sent;
  private boolean received;

  PolledTransfer(Connection connection, int seed, int peerSeed, Poller<PolledTransfer> poller) {
    this.connection = connection;
    src = new Payload(seed).next(STREAM_BYTES);
    expected = new Payload(peerSeed);
    key = poller.register(connection, this);
    key.interest(true, true);
  }

  void serve(boolean readable, boolean writable) throws IOException {
    if (writable && src.hasRemaining()) {
      connection.tryWrite(src);
      if (!src.hasRemaining()) {
        connection.tryShutdownOutput();
      }
    }
    if (writable && !src.hasRemaining()) {
      sent = connection.tryFlush();
    }
    if (readable) {
      received = connection.tryRead(dst.clear()) < 0;
      expected.check(dst.flip());
      if (received) {
        assertEquals(STREAM_BYTES, expected.position(), "bytes before the end");
      }
    }
    key.interest(!received, !sent);
  }

  boolean done() {
    return sent && received;
  }
}
