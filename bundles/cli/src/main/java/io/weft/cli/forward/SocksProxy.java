package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.cli.forward.SocksServerCodec.Reply;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;

/** The core of {@code weft proxy}: a SOCKS5 server that connects only to the grid's services. */
public final class SocksProxy implements Closeable {
  /** Beyond this many pending handshakes the oldest is dropped, so idle clients block nobody. */
  static final int MAX_HANDSHAKES = 1024;

  private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);
  private static final Log LOG = Log.named("io.weft.cli");

  private final ServiceContext context;
  private final LocalListener listener;

  /** Oldest first. Guarded by itself. */
  private final SequencedSet<SocketEnd> handshakes = new LinkedHashSet<>();

  private volatile boolean closed;

  private SocksProxy(ServiceContext context, LocalListener listener) {
    this.context = context;
    this.listener = listener;
  }

  static SocksProxy start(ServiceContext context, LocalListener listener) {
    SocksProxy proxy = new SocksProxy(context, listener);
    listener.serve(
        task -> Threads.startVirtual("weft-client", task),
        new LocalListener.Handler() {
          @Override
          public void admit(SocketEnd client) {
            proxy.serve(client);
          }

          @Override
          public void refuse(SocketEnd client) {
            replyAndClose(client, SocksServerCodec.earlyRefusal());
          }
        });
    return context.openServices().own(proxy);
  }

  private void serve(SocketEnd client) {
    try {
      switch (handshake(client)) {
        case SocksServerCodec.Connect(ServiceTarget target) ->
            context
                .sessions()
                .start(
                    SessionLimiter.LOCAL_CLIENTS,
                    client,
                    () -> connect(client, target),
                    _ -> replyAndClose(client, Reply.GENERAL_FAILURE.bytes()));
        case SocksServerCodec.Refused(ByteBuffer answer, String reason) -> {
          replyAndClose(client, answer);
          context.log().add("refused a client: " + reason);
        }
      }
    } catch (IOException e) {
      client.abort();
      LOG.debug("a client made no request", e);
    }
  }

  private SocksServerCodec.Request handshake(SocketEnd client) throws IOException {
    SocketEnd oldest;
    synchronized (handshakes) {
      handshakes.add(client);
      oldest = handshakes.size() > MAX_HANDSHAKES ? handshakes.removeFirst() : null;
    }
    if (oldest != null) {
      oldest.abort();
    }
    Deadline deadline = Deadline.after(HANDSHAKE_TIMEOUT);
    try {
      var request = SocksServerCodec.read(count -> client.read(count, deadline), client::write);
      client.endHandshake();
      return request;
    } finally {
      synchronized (handshakes) {
        handshakes.remove(client);
      }
    }
  }

  private CompletableFuture<BridgeOutcome> connect(SocketEnd client, ServiceTarget target)
      throws IOException {
    Connection connection;
    try {
      connection = target.connect(context.node(), ServiceTarget.OPTIONS);
    } catch (IOException e) {
      replyAndClose(client, reply(e).bytes());
      throw e;
    }
    try {
      if (closed) {
        throw new ForwardingStoppedException();
      }
      client.write(Reply.SUCCEEDED.bytes());
    } catch (IOException e) {
      connection.abort();
      throw e;
    }
    return target.bridge(client, connection, context);
  }

  /** Returns the address that it listens on. */
  public SocketAddress address() {
    return listener.address();
  }

  /** Returns a line such as {@code proxy 127.0.0.1:1080, 2 connections}. */
  public String status() {
    return "proxy " + listener + ", " + context.sessions().status();
  }

  /** Stops listening. Open connections go on. */
  @Override
  public void close() {
    closed = true;
    context.openServices().disown(this);
    listener.close();
  }

  private static Reply reply(IOException failure) {
    if (!(failure instanceof ConnectFailedException known)) {
      return Reply.GENERAL_FAILURE;
    }
    return switch (known.reason()) {
      case NO_SUCH_NODE -> Reply.HOST_UNREACHABLE;
      case NO_SUCH_SERVICE -> Reply.CONNECTION_REFUSED;
      case REFUSED -> Reply.NOT_ALLOWED;
      case NO_PATH -> Reply.NETWORK_UNREACHABLE;
    };
  }

  /** At most two bytes were written before the reply, so the write never blocks. */
  private static void replyAndClose(SocketEnd client, ByteBuffer answer) {
    try {
      client.write(answer);
      var _ = client.finish();
    } catch (IOException gone) {
      client.abort();
    }
  }
}
