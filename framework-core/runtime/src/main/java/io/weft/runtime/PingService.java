package io.weft.runtime;

import io.weft.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** Echoes what it reads, so that any node can be pinged. */
final class PingService implements Admission.Service {
  private static final Duration IDLE_LIMIT = Duration.ofMinutes(5);
  private static final int MAX_CONNECTIONS = 128;
  private static final int BUFFER_BYTES = 4096;

  private final AtomicInteger serving = new AtomicInteger();

  @Override
  public boolean hasRoom() {
    return serving.get() < MAX_CONNECTIONS;
  }

  @Override
  public void deliver(Connection connection) {
    serving.incrementAndGet();
    Background.start("ping", () -> echo(connection));
  }

  private void echo(Connection connection) {
    try {
      connection.setReadTimeout(IDLE_LIMIT);
      connection.setWriteTimeout(IDLE_LIMIT);
      ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
      while (connection.read(buffer.clear()) >= 0) {
        connection.write(buffer.flip());
      }
      connection.close();
    } catch (IOException thePingersToReport) {
      connection.abort();
    } finally {
      serving.decrementAndGet();
    }
  }

  @Override
  public void close() {}
}
