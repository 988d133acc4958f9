package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.forward.Socks.Reply;
import io.weft.internal.log.BoundedLog;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** A SOCKS5 server that leads to the grid's services, and nowhere else. */
public final class SocksProxy implements Entrance.Handler {
  /** Callers that have not said what they want. The oldest gives way, so silence blocks nobody. */
  static final int MAX_UNDECIDED = 256;

  private static final Duration TIME_TO_ASK = Duration.ofSeconds(10);
  private static final System.Logger LOG = BoundedLog.named("io.weft.cli");

  private final Node node;
  private final FailureLog log;
  private final Sessions sessions;

  /** Oldest first. Guarded by itself. */
  private final SequencedSet<SocketEnd> undecided = new LinkedHashSet<>();

  private SocksProxy(Node node, FailureLog log) {
    this.node = node;
    this.log = log;
    this.sessions = new Sessions(Sessions.LIMIT, log);
  }

  /** Serves callers until the entrance is closed. */
  public static void serve(Entrance entrance, Node node) throws IOException, InterruptedException {
    entrance.serve(new SocksProxy(node, entrance.log()));
  }

  @Override
  public void refuse(SocketEnd caller) {
    dismiss(caller, Socks.refusalInAdvance());
  }

  @Override
  public void admit(SocketEnd caller) {
    SocketEnd oldest;
    synchronized (undecided) {
      undecided.add(caller);
      oldest = undecided.size() > MAX_UNDECIDED ? undecided.removeFirst() : null;
    }
    if (oldest != null) {
      oldest.abort();
    }
    Thread.ofVirtual().name("weft-socks").start(() -> hear(caller));
  }

  private void hear(SocketEnd caller) {
    Deadline deadline = Deadline.after(TIME_TO_ASK);
    try {
      switch (Socks.read(count -> caller.read(count, deadline), caller::write)) {
        case Socks.Connect(Target target) ->
            sessions.start(
                Sessions.LOCAL_CALLERS,
                caller,
                () -> connect(caller, target),
                _ -> dismiss(caller, Reply.GENERAL_FAILURE.bytes()));
        case Socks.Refused(ByteBuffer answer, String reason) -> {
          dismiss(caller, answer);
          log.add("refused a caller: " + reason);
        }
      }
    } catch (IOException e) {
      caller.abort();
      LOG.log(Level.DEBUG, "a caller made no request", e);
    } finally {
      decided(caller);
    }
  }

  private void decided(SocketEnd caller) {
    synchronized (undecided) {
      undecided.remove(caller);
    }
  }

  private void connect(SocketEnd caller, Target target) throws IOException {
    Connection connection;
    try {
      connection = target.connect(node, ConnectOptions.DEFAULTS);
    } catch (IOException e) {
      dismiss(caller, reply(e).bytes());
      throw e;
    }
    try {
      caller.write(Reply.SUCCEEDED.bytes());
    } catch (IOException e) {
      connection.abort();
      throw e;
    }
    target.carry(caller, node, connection);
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

  /** Nothing but two bytes went before the answer, so the write never waits. */
  private static void dismiss(SocketEnd caller, ByteBuffer answer) {
    try {
      caller.write(answer);
      caller.close();
    } catch (IOException gone) {
      caller.abort();
    }
  }
}
