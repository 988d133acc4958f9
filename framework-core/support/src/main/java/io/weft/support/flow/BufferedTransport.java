package io.weft.support.flow;

import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A {@link FrameTransport} on any link. One buffer fills while the other is being written. */
final class BufferedTransport implements FrameTransport, Wire.End {
  private static final int SMALL_BYTES = 2 * 1024;
  private static final int BULK_BYTES = 128 * 1024;

  private final Client client;
  private final Wire wire;

  // Guarded by this.
  private ByteBuffer filling = ByteBuffer.allocate(SMALL_BYTES);
  private ByteBuffer sending = ByteBuffer.allocate(SMALL_BYTES);

  BufferedTransport(Link link, String name, Client client) {
    this.client = client;
    this.wire = new Wire(name, link, this);
  }

  @Override
  public void start() {
    wire.start();
  }

  @Override
  public synchronized int room() {
    return BULK_BYTES - filling.position();
  }

  @Override
  public synchronized void put(ByteBuffer head, ByteBuffer body, int count) {
    int start = filling.position();
    int bodyStart = start + head.remaining();
    if (bodyStart + count > filling.capacity()) {
      filling = ByteBuffer.allocate(BULK_BYTES).put(filling.array(), 0, start);
    }
    head.get(filling.array(), start, head.remaining());
    body.get(filling.array(), bodyStart, count);
    filling.position(bodyStart + count);
  }

  @Override
  public @Nullable ByteBuffer outgoing() {
    client.refill();
    synchronized (this) {
      if (filling.position() == 0) {
        return null;
      }
      ByteBuffer full = filling.flip();
      filling = sending.clear();
      sending = full;
      return full;
    }
  }

  @Override
  public void received(ByteBuffer bytes) throws IOException {
    client.received(bytes);
  }

  @Override
  public boolean caughtUp() {
    return false;
  }

  @Override
  public void ended(@Nullable IOException failure) {
    client.ended(failure);
  }

  @Override
  public void send() {
    wire.send();
  }

  @Override
  public void sendSoon() {
    wire.sendSoon();
  }

  @Override
  public void awaitedBy(Watch watch) {
    wire.awaitedBy(watch);
  }

  @Override
  public void close() {
    wire.close();
  }
}
