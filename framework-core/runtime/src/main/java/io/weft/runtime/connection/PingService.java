package io.weft.runtime.connection;

import io.weft.Access;
import io.weft.Connection;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Echoes what it reads, so that any node can be pinged. */
public final class PingService implements ServiceRegistry.Service {
  private static final Duration IDLE_LIMIT = Duration.ofMinutes(5);

  /** For one ticket. All others together get as many again. */
  private static final int MAX_CONNECTIONS = 128;

  private static final int BUFFER_BYTES = 4096;

  private final FairShare serving = new FairShare(MAX_CONNECTIONS, MAX_CONNECTIONS);
  private final Set<Connection> echoing = ConcurrentHashMap.newKeySet();

  @Override
  public Access access() {
    return new Access.Everyone();
  }

  @Override
  public boolean hasRoom(String ticket) {
    return serving.available(ticket) > 0;
  }

  @Override
  public void deliver(Connection connection) {
    serving.take(connection.peerTicket(), 1);
    echoing.add(connection);
    Threads.startVirtual("weft-ping", () -> echo(connection));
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
      connection.delivered().join();
    } catch (IOException thePingersToReport) {
      connection.abort();
    } finally {
      echoing.remove(connection);
      serving.release(connection.peerTicket(), 1);
    }
  }

  @Override
  public void close() {
    echoing.forEach(Connection::abort); // A lost echo is for the pinger to report.
  }
}
