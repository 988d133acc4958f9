package io.weft.runtime;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.internal.limit.FairShare;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A service whose connections wait until the application accepts them. */
final class ServiceListener implements Listener, Admission.Service {
  /** For one ticket. All others together get as much again. */
  private static final int BACKLOG = 1024;

  private final String service;
  private final Access access;
  private final Admission admission;
  private final FairShare backlog = new FairShare(BACKLOG, BACKLOG);
  private final Mailbox<Connection> waiting = new Mailbox<>();

  ServiceListener(String service, Access access, Admission admission) {
    this.service = service;
    this.access = access;
    this.admission = admission;
  }

  @Override
  public String service() {
    return service;
  }

  @Override
  public Access access() {
    return access;
  }

  @Override
  public boolean hasRoom(String ticket) {
    return backlog.available(ticket) > 0;
  }

  @Override
  public void deliver(Connection connection) {
    backlog.take(connection.peerTicket(), 1);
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
    backlog.release(connection.peerTicket(), 1);
    return connection;
  }

  @Override
  public CompletableFuture<Connection> acceptAsync() {
    return Background.call(
        "weft-accept",
        this::accept,
        unclaimed -> {
          backlog.take(unclaimed.peerTicket(), 1);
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
