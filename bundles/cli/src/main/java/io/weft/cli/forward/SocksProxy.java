package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.forward.SocksServerCodec.Reply;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** The core of {@code weft proxy}: a SOCKS5 server that connects only to the grid's services. */
public final class SocksProxy implements LocalListener.Handler {
  /** Beyond this many pending handshakes the oldest is dropped, so idle clients block nobody. */
  static final int MAX_HANDSHAKES = 256;

  private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);
  private static final Log LOG = Log.named("io.weft.cli");

  private final Node node;
  private final FailureLog log;
  private final SessionLimiter sessions;

  /** Oldest first. Guarded by itself. */
  private final SequencedSet<SocketEnd> handshakes = new LinkedHashSet<>();

  private SocksProxy(Node node, FailureLog log) {
    this.node = node;
    this.log = log;
    this.sessions = new SessionLimiter(SessionLimiter.LIMIT, log);
  }

  /** Serves clients until the listener is closed. */
  public static void serve(LocalListener listener, Node node)
      throws IOException, InterruptedException {
    listener.serve(new SocksProxy(node, listener.log()));
  }

  @Override
  public void refuse(SocketEnd client) {
    replyAndClose(client, SocksServerCodec.earlyRefusal());
  }

  @Override
  public void admit(SocketEnd client) {
    SocketEnd oldest;
    synchronized (handshakes) {
      handshakes.add(client);
      oldest = handshakes.size() > MAX_HANDSHAKES ? handshakes.removeFirst() : null;
    }
    if (oldest != null) {
      oldest.abort();
    }
    Threads.startVirtual("weft-socks", () -> handshake(client));
  }

  private void handshake(SocketEnd client) {
    Deadline deadline = Deadline.after(HANDSHAKE_TIMEOUT);
    try {
      switch (SocksServerCodec.read(count -> client.read(count, deadline), client::write)) {
        case SocksServerCodec.Connect(ServiceTarget target) ->
            sessions.start(
                SessionLimiter.LOCAL_CLIENTS,
                client,
                () -> connect(client, target),
                _ -> replyAndClose(client, Reply.GENERAL_FAILURE.bytes()));
        case SocksServerCodec.Refused(ByteBuffer answer, String reason) -> {
          replyAndClose(client, answer);
          log.add("refused a client: " + reason);
        }
      }
    } catch (IOException e) {
      client.abort();
      LOG.debug("a client made no request", e);
    } finally {
      endHandshake(client);
    }
  }

  private void endHandshake(SocketEnd client) {
    synchronized (handshakes) {
      handshakes.remove(client);
    }
  }

  private void connect(SocketEnd client, ServiceTarget target) throws IOException {
    Connection connection;
    try {
      connection = target.connect(node, ConnectOptions.DEFAULTS);
    } catch (IOException e) {
      replyAndClose(client, reply(e).bytes());
      throw e;
    }
    try {
      client.write(Reply.SUCCEEDED.bytes());
    } catch (IOException e) {
      connection.abort();
      throw e;
    }
    target.bridge(client, node, connection);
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
      client.close();
    } catch (IOException gone) {
      client.abort();
    }
  }
}
