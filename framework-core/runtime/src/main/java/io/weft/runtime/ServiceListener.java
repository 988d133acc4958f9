package io.weft.runtime;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A service whose connections wait until the application accepts them. */
final class ServiceListener implements Listener, Admission.Service {
  private static final int BACKLOG = 1024;

  private final String service;
  private final Admission admission;
  private final Mailbox<Connection> waiting = new Mailbox<>();

  ServiceListener(String service, Admission admission) {
    this.service = service;
    this.admission = admission;
  }

  @Override
  public String service() {
    return service;
  }

  @Override
  public boolean hasRoom() {
    return waiting.size() < BACKLOG;
  }

  @Override
  public void deliver(Connection connection) {
    if (!waiting.offer(connection)) {
      connection.abort();
    }
  }

  @Override
  public Connection accept() throws IOException {
    return accept(Duration.ZERO);
  }

  @Override
  public Connection accept(Duration timeout) throws IOException {
    Connection connection =
        waiting.take(timeout.isZero() ? Deadline.NONE : Deadline.after(timeout));
    if (connection == null) {
      throw new SocketTimeoutException(
          "nobody connected to " + service + " within " + timeout.toMillis() + " ms");
    }
    return connection;
  }

  @Override
  public CompletableFuture<Connection> acceptAsync() {
    return Background.call(
        "accept",
        this::accept,
        unclaimed -> {
          if (!waiting.putBack(unclaimed)) {
            unclaimed.abort();
          }
        });
  }

  @Override
  public void close() {
    admission.remove(service, this);
    waiting.drain().forEach(Connection::abort);
  }
}
