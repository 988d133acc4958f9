package io.weft.grpc;

import io.grpc.Status;
import io.netty.channel.ChannelPromise;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A client's channel, which gets its connection when Netty asks it to connect. */
final class DiallingChannel extends ConnectionChannel {
  private final Node node;
  private final ConnectOptions options;
  private @Nullable CompletableFuture<Connection> attempt;

  DiallingChannel(Node node, ConnectOptions options) {
    super(null, node, null);
    this.node = node;
    this.options = options;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The promise gets the outcome.
  void dial(SocketAddress remote, ChannelPromise promise) {
    ServiceAddress address = (ServiceAddress) remote;
    attempt = node.connectAsync(address.node, address.service, options);
    attempt.whenCompleteAsync(
        (connection, failure) -> {
          if (failure != null) {
            refuse(promise, failure);
          } else if (isOpen()) {
            begin(connection, promise);
          } else {
            connection.close();
            promise.tryFailure(new ClosedChannelException());
          }
        },
        eventLoop());
  }

  private void begin(Connection connection, ChannelPromise promise) {
    try {
      attach(connection);
    } catch (IOException e) {
      refuse(promise, e);
      return;
    }
    promise.trySuccess();
    pipeline().fireChannelActive();
  }

  /** Given a status, gRPC shows Weft's reason to the caller, and not just "io exception". */
  private void refuse(ChannelPromise promise, Throwable cause) {
    String reason =
        cause instanceof ClosedChannelException ? node.name() + " is closed" : Text.reason(cause);
    promise.tryFailure(Status.UNAVAILABLE.withDescription(reason).withCause(cause).asException());
    unsafe().close(unsafe().voidPromise());
  }

  @Override
  protected void doClose() {
    if (attempt != null) {
      attempt.cancel(false);
    }
    super.doClose();
  }
}
