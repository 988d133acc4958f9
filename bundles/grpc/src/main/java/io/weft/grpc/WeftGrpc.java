package io.weft.grpc;

import io.grpc.Attributes;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.weft.ConnectOptions;
import io.weft.Node;
import io.weft.support.ProcessNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * Makes gRPC's own builders, set up for a grid. Services, stubs and interceptors stay as they are.
 *
 * {@snippet :
 * Server server = WeftGrpc.server("greeter").addService(new Greeter()).build().start();
 * ManagedChannel channel = WeftGrpc.channel("weft:///solver.lyon/greeter").build();
 * }
 *
 * <p>Weft authenticates both ends and encrypts as the site's rules say, so gRPC adds no TLS of its
 * own. Leave the builders' event loop groups and channel types alone.
 */
public final class WeftGrpc {
  private WeftGrpc() {}

  /**
   * Starts a channel from the node that the adapters of this process share, which joins now if it
   * has not yet.
   *
   * @param target {@code weft:///NAME.SITE/SERVICE}
   * @throws IllegalArgumentException if the target is malformed
   * @throws UncheckedIOException if the node cannot join
   */
  public static NettyChannelBuilder channel(String target) {
    ServiceAddress.parse(target); // Before joining, which can take long.
    return channel(processNode(), target);
  }

  /** Starts a channel from that node. Its calls fail once the node is closed. */
  public static NettyChannelBuilder channel(Node node, String target) {
    return channel(node, target, ConnectOptions.DEFAULTS);
  }

  /** Starts a channel from that node, which makes each of its connections with these options. */
  public static NettyChannelBuilder channel(Node node, String target, ConnectOptions options) {
    return NettyChannelBuilder.forTarget(ServiceAddress.parse(target).toString())
        .channelFactory(() -> new DiallingChannel(node, options), ServiceAddress.class)
        .eventLoopGroup(NodeEventLoopGroup.of(node))
        .usePlaintext();
  }

  /**
   * Starts a server on the node that the adapters of this process share, which joins now if it has
   * not yet.
   *
   * @throws IllegalArgumentException if the service's name is malformed
   * @throws UncheckedIOException if the node cannot join
   */
  public static NettyServerBuilder server(String service) {
    return server(processNode(), service);
  }

  /** Starts a server that listens on a service of that node, from {@code start} to shutdown. */
  public static NettyServerBuilder server(Node node, String service) {
    EventLoopGroup loops = NodeEventLoopGroup.of(node);
    return NettyServerBuilder.forAddress(new ServiceAddress(node.name(), service))
        .channelFactory(() -> new ListeningChannel(node))
        .bossEventLoopGroup(loops)
        .workerEventLoopGroup(loops)
        .addStreamTracerFactory(CallerTracer.FACTORY);
  }

  /**
   * Returns who made the call of the current {@code Context}, in a service or a server's
   * interceptor.
   *
   * @throws IllegalStateException if this is not within a call to a server on a node
   */
  public static GridPeer caller() {
    String problem =
        "there is no caller: this thread is not in the gRPC Context of a call that came through Weft";
    return peer(CallerTracer.currentAttributes())
        .orElseThrow(() -> new IllegalStateException(problem));
  }

  /**
   * Returns the other end of a call, or nothing if the call does not go through Weft.
   *
   * @param attributes those of a {@code ServerCall}, or of a {@code ClientCall} that has been
   *     answered
   */
  public static Optional<GridPeer> peer(Attributes attributes) {
    return attributes.get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR) instanceof GridPeer peer
        ? Optional.of(peer)
        : Optional.empty();
  }

  private static Node processNode() {
    try {
      return ProcessNode.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  /**
   * Puts the call's attributes, which name the caller, into its context. A tracer runs before every
   * interceptor, whereas an interceptor that Weft added first would run last.
   */
  private static final class CallerTracer extends ServerStreamTracer {
    static final ServerStreamTracer.Factory FACTORY =
        new ServerStreamTracer.Factory() {
          @Override
          public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
            return new CallerTracer();
          }
        };

    private static final Context.Key<CallerTracer> KEY = Context.key("weft-caller");

    private volatile Attributes attributes = Attributes.EMPTY;

    /** Returns the attributes of the current context's call, which are empty if there is none. */
    static Attributes currentAttributes() {
      CallerTracer tracer = KEY.get();
      return tracer == null ? Attributes.EMPTY : tracer.attributes;
    }

    @Override
    public Context filterContext(Context context) {
      return context.withValue(KEY, this);
    }

    @Override
    public void serverCallStarted(ServerCallInfo<?, ?> call) {
      attributes = call.getAttributes();
    }
  }
}
