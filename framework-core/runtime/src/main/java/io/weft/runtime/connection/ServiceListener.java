package io.weft.runtime.connection;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.internal.limit.FairShare;
import io.weft.internal.log.Log;
import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.concurrent.Futures;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Queues a service's incoming connections until the application accepts them. */
public final class ServiceListener implements Listener, ServiceRegistry.Service {
  private static final Log LOG = Log.named("io.weft");

  /** For one ticket. All others together get as much again. */
  private static final int BACKLOG = 1024;

  private final String service;
  private final Access access;
  private final BooleanSupplier available;
  private final ServiceRegistry services;
  private final FairShare backlog = new FairShare(BACKLOG, BACKLOG);
  private final CloseableQueue<Connection> waiting = new CloseableQueue<>();

  /** Guarded by this. */
  private @Nullable Consumer<Connection> handler;

  public ServiceListener(
      String service, Access access, BooleanSupplier available, ServiceRegistry services) {
    this.available = available;
    this.service = service;
    this.access = access;
    this.services = services;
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
  public boolean isAvailable() {
    return available.getAsBoolean();
  }

  @Override
  public boolean hasRoom(String ticket) {
    return backlog.available(ticket) > 0;
  }

  @Override
  public synchronized void deliver(Connection connection) {
    if (handler != null) {
      pass(connection, handler);
      return;
    }
    backlog.take(connection.peerTicket(), 1);
    if (!waiting.offer(connection)) {
      connection.abort();
    }
  }

  @Override
  public synchronized void acceptWith(Consumer<Connection> next) {
    handler = next;
    for (Connection connection : waiting.drain()) {
      backlog.release(connection.peerTicket(), 1);
      pass(connection, next);
    }
  }

  /** This thread may read a link that other services share, which a failure must not end. */
  private void pass(Connection connection, Consumer<Connection> to) {
    try {
      to.accept(connection);
    } catch (RuntimeException e) {
      connection.abort();
      LOG.error("the handler of " + service + " failed", e);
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
    return Futures.call(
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
    services.remove(service, this);
    synchronized (this) {
      handler = null;
    }
    waiting.drain().forEach(Connection::abort);
  }
}
