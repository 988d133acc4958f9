package io.weft.grpc;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.weft.Connection;
import io.weft.Node;
import io.weft.Poller;
import io.weft.internal.lifecycle.Resources;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import org.jspecify.annotations.Nullable;

/** A Weft connection as a Netty channel. All of it runs on its {@link PollerEventLoop}. */
class ConnectionChannel extends AbstractChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  private final ChannelConfig config = new Options(this);
  private final String nodeName;
  private final GatheringWriter writer = new GatheringWriter();
  private volatile @Nullable Connection connection;
  private volatile boolean closed;
  private Poller.@Nullable Key key;
  private boolean reading;
  private boolean awaitingRoom;

  /** Makes one for a connection that was accepted, or for one that {@link #attach} will bring. */
  ConnectionChannel(@Nullable Channel parent, Node node, @Nullable Connection connection) {
    super(parent);
    this.nodeName = node.name();
    this.connection = connection;
  }

  /** Takes over a connection, which closing this channel closes. */
  final void attach(Connection opened) throws IOException {
    opened.useSocketSemantics();
    connection = opened;
    key = loop().add(this, opened);
    setInterest(false, false);
  }

  /** Answers Netty's request to connect. */
  void dial(SocketAddress remote, ChannelPromise promise) {
    promise.setFailure(new AlreadyConnectedException());
  }

  /** Does what the poller has found possible. */
  final void ready(boolean readable, boolean writable) {
    try {
      if (writable && awaitingRoom) {
        ((Operations) unsafe()).resumeWriting();
      }
      if (readable) {
        receive();
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      fail(e);
    }
  }

  final void fail(Throwable cause) {
    if (!closed) {
      pipeline().fireExceptionCaught(cause);
      unsafe().close(unsafe().voidPromise());
    }
  }

  @SuppressWarnings("deprecation") // Netty's own interface returns that handle.
  private void receive() throws IOException {
    RecvByteBufAllocator.Handle sizes = unsafe().recvBufAllocHandle();
    sizes.reset(config);
    int count = 0;
    for (boolean more = true; more && !closed; more = count > 0 && sizes.continueReading()) {
      ByteBuf buffer = sizes.allocate(config.getAllocator());
      try {
        int room = buffer.writableBytes();
        sizes.attemptedBytesRead(room);
        count = requireNonNull(connection).tryRead(buffer.internalNioBuffer(0, room));
        if (count > 0) {
          buffer.writerIndex(count);
          sizes.lastBytesRead(count);
          sizes.incMessagesRead(1);
          pipeline().fireChannelRead(buffer.retain());
        }
      } finally {
        buffer.release();
      }
    }
    sizes.readComplete();
    pipeline().fireChannelReadComplete();
    if (count < 0) {
      unsafe().close(unsafe().voidPromise());
    }
  }

  @Override
  protected final void doWrite(ChannelOutboundBuffer queue) {
    boolean done = writer.send(queue, requireNonNull(connection), alloc());
    if (done == awaitingRoom) {
      setInterest(reading, !done);
    }
  }

  @Override
  protected final void doBeginRead() {
    if (!reading) {
      setInterest(true, awaitingRoom);
    }
  }

  private void setInterest(boolean read, boolean room) {
    reading = read;
    awaitingRoom = room;
    if (key != null) {
      key.interest(read, room);
    }
  }

  @Override
  protected final void doRegister(ChannelPromise promise) {
    Connection accepted = connection;
    try {
      if (accepted != null) {
        attach(accepted);
      }
      promise.setSuccess();
    } catch (IOException e) {
      promise.setFailure(e);
    }
  }

  @Override
  protected void doClose() {
    closed = true;
    if (key != null) {
      key.cancel();
      key = null;
      loop().remove(this);
    }
    writer.close();
    Resources.closeQuietly(connection);
  }

  @Override
  protected final void doDisconnect() {
    doClose();
  }

  @Override
  protected final void doBind(SocketAddress local) {
    throw new UnsupportedOperationException(
        "a connection of a grid has no local address to choose");
  }

  @Override
  protected final Object filterOutboundMessage(Object message) {
    return ByteBuf.class.cast(message);
  }

  private PollerEventLoop loop() {
    return (PollerEventLoop) eventLoop();
  }

  @Override
  protected final boolean isCompatible(EventLoop loop) {
    return loop instanceof PollerEventLoop;
  }

  @Override
  protected final @Nullable SocketAddress localAddress0() {
    Connection current = connection;
    return current == null ? null : new ServiceAddress(nodeName, current.service());
  }

  @Override
  protected final @Nullable SocketAddress remoteAddress0() {
    Connection current = connection;
    return current == null ? null : new GridPeerAddress(current);
  }

  @Override
  public final ChannelConfig config() {
    return config;
  }

  @Override
  public final boolean isOpen() {
    return !closed;
  }

  @Override
  public final boolean isActive() {
    return !closed && connection != null;
  }

  @Override
  public final ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  protected final AbstractUnsafe newUnsafe() {
    return new Operations();
  }

  private final class Operations extends AbstractUnsafe {
    @Override
    public void connect(
        SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
      if (promise.setUncancellable() && ensureOpen(promise)) {
        dial(remote, promise);
      }
    }

    @Override
    protected void flush0() {
      if (!awaitingRoom) {
        super.flush0();
      }
    }

    void resumeWriting() {
      ChannelOutboundBuffer queue = outboundBuffer();
      if (queue != null && queue.isEmpty()) {
        doWrite(queue); // Netty has no more to write, but a layer below holds bytes back.
      } else {
        super.flush0();
      }
    }
  }

  private static final class Options extends DefaultChannelConfig {
    Options(Channel channel) {
      super(channel, new AdaptiveRecvByteBufAllocator(64, 2048, 256 * 1024));
    }

    /** gRPC sets SO_KEEPALIVE on every channel. Weft's connections notice a dead peer anyway. */
    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
      return option.equals(ChannelOption.SO_KEEPALIVE) || super.setOption(option, value);
    }
  }
}
