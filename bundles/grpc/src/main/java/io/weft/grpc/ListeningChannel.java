package io.weft.grpc;

import static java.util.Objects.requireNonNull;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.EventLoop;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.lifecycle.Resources;
import java.io.IOException;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** A service of a node as a Netty server channel. */
final class ListeningChannel extends AbstractServerChannel {
  private final ChannelConfig config = new DefaultChannelConfig(this);
  private final Node node;
  private volatile @Nullable Listener listener;
  private volatile boolean closed;
  private boolean accepting;

  ListeningChannel(Node node) {
    this.node = node;
  }

  @Override
  protected void doBind(SocketAddress local) throws IOException {
    if (!(local instanceof ServiceAddress address)) {
      throw new IOException(
          "a server on a node cannot listen on " + local + ": build a second one");
    }
    listener = node.listen(address.service);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The pipeline handles its own failures.
  protected void doBeginRead() {
    if (!accepting && isActive()) {
      accepting = true;
      requireNonNull(listener)
          .acceptAsync()
          .whenCompleteAsync((connection, _) -> accepted(connection), eventLoop());
    }
  }

  /** There is no connection only if the listener or its node has closed. */
  private void accepted(@Nullable Connection connection) {
    accepting = false;
    if (connection == null) {
      unsafe().close(unsafe().voidPromise());
    } else if (closed) {
      connection.abort();
    } else {
      pipeline().fireChannelRead(new ConnectionChannel(this, node, connection));
      pipeline().fireChannelReadComplete();
    }
  }

  @Override
  protected void doClose() {
    closed = true;
    Resources.closeQuietly(listener);
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return loop instanceof PollerEventLoop;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    Listener current = listener;
    return current == null ? null : new ServiceAddress(node.name(), current.service());
  }

  @Override
  public ChannelConfig config() {
    return config;
  }

  @Override
  public boolean isOpen() {
    return !closed;
  }

  @Override
  public boolean isActive() {
    return !closed && listener != null;
  }
}
