package io.weft.cli.forward;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * The core of {@code weft expose}: it bridges each connection to a service to a new connection to
 * that service's backend. It adds no bytes to the stream.
 */
public final class Exposer implements Closeable {
  private final ServiceContext context;
  private final String service;
  private final Backend backend;
  private final String label;
  private final RefusalReasons refusals;
  private final CleanupStack cleanup = new CleanupStack();

  private Exposer(
      ServiceContext context, String service, Backend backend, RefusalReasons refusals) {
    this.context = context;
    this.service = service;
    this.backend = backend;
    this.label = "the connection to " + backend;
    this.refusals = refusals;
  }

  static Exposer start(
      ServiceContext context, String service, Backend backend, RefusalReasons refusals)
      throws IOException {
    Exposer exposer = new Exposer(context, service, backend, refusals);
    try {
      exposer.cleanup.add(backend);
      Listener listener = exposer.cleanup.own(context.node().listen(service));
      exposer.cleanup.add(refusals.offerFor(service));
      listener.acceptWith(exposer::serve);
    } catch (IOException | RuntimeException e) {
      exposer.close();
      throw e;
    }
    return context.openServices().own(exposer);
  }

  private void serve(Connection connection) {
    String peer = connection.peer();
    ConnectionEnd client = new ConnectionEnd(connection);
    context
        .sessions()
        .start(
            connection.peerTicket(),
            client,
            () -> dial(peer).thenCompose(program -> context.bridges().start(program, client)),
            reason -> {
              refusals.add(peer, reason);
              client.abort();
            });
  }

  private CompletableFuture<SocketEnd> dial(String peer) {
    return backend
        .dialAsync()
        .handle(
            (socket, failure) -> {
              if (failure != null) {
                throw cannotConnect(peer, OffLoopCalls.cause(failure));
              }
              try {
                SocketEnd end = new SocketEnd(socket, label);
                refusals.forget(peer);
                return end;
              } catch (IOException e) {
                throw cannotConnect(peer, e);
              }
            });
  }

  private CompletionException cannotConnect(String peer, Throwable cause) {
    refusals.add(peer, "cannot connect to the exposed program: " + Text.reason(cause));
    return new CompletionException(
        new IOException(
            "cannot connect to %s for %s: %s".formatted(backend, peer, Text.reason(cause)), cause));
  }

  /** Returns a line such as {@code expose web to localhost:8000, 2 connections}. */
  public String status() {
    return "expose " + service + " to " + backend + ", " + context.sessions().status();
  }

  /** Withdraws the service, and resets the clients that wait. Open connections go on. */
  @Override
  public void close() {
    context.openServices().disown(this);
    cleanup.close();
  }
}
