package io.weft.cli.forward;

import io.weft.Access;
import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.agent.Connector;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets {@code connect} and {@code listen} confirm to each other that they have written out all that
 * they received. The stream carries only user data, so they use a second connection, to {@link
 * RefusalReasons#SERVICE}. Any other kind of peer declines it, and sees a plain stream.
 *
 * <p>{@code connect} sends {@link #HELLO} and waits for the same byte before it sends any input, so
 * {@code listen} knows by the end of the stream whether a receipt will come. Each end then sends
 * {@link #WRITTEN}.
 */
public final class DeliveryReceipts {
  private static final Log LOG = Log.named("io.weft.cli");
  private static final int HELLO = 2;
  private static final int WRITTEN = 3;
  private static final Duration HELLO_TIMEOUT = Duration.ofSeconds(30);

  private volatile @Nullable Connection channel;

  /** Why the request failed, if it is unknown whether the peer gives receipts. */
  private @Nullable IOException requestFailure;

  private DeliveryReceipts() {}

  /** Asks for receipts for a connection that this node has just opened. */
  public static DeliveryReceipts request(Connector node, Connection stream) {
    DeliveryReceipts receipts = new DeliveryReceipts();
    try {
      receipts.requestOn(connect(node, stream));
    } catch (IOException e) {
      LOG.debug(stream.peer() + " gives no receipt: " + Text.reason(e));
      // A peer that has left before any input was sent cannot acknowledge that input either.
      boolean declined =
          e instanceof ConnectFailedException failed
              && failed.reason() != ConnectFailedException.Reason.NO_PATH;
      receipts.requestFailure = declined ? null : e;
    }
    return receipts;
  }

  /**
   * Either end's rules or {@code --assembly} may allow the stream's stack for its service alone, so
   * the stacks that are known to work between the two nodes are tried next.
   */
  private static Connection connect(Connector node, Connection stream) throws IOException {
    ConnectOptions now = ConnectOptions.DEFAULTS.withWait(Duration.ZERO);
    try {
      return node.connect(stream.peer(), RefusalReasons.SERVICE, now);
    } catch (ConnectFailedException e) {
      if (e.reason() == ConnectFailedException.Reason.NO_PATH) {
        for (String assembly : List.of(stream.controlAssembly(), stream.assembly())) {
          try {
            return node.connect(stream.peer(), RefusalReasons.SERVICE, now.withAssembly(assembly));
          } catch (IOException alsoFailed) {
            e.addSuppressed(alsoFailed);
          }
        }
      }
      throw e;
    }
  }

  private void requestOn(Connection request) throws IOException {
    try {
      request.outputStream().write(HELLO);
    } catch (IOException peerClosed) {
      // The read tells whether the peer declined or the connection broke.
    }
    try {
      channel = readsHello(request) ? request : null;
    } finally {
      if (channel == null) {
        request.abort();
      }
    }
  }

  /** Throws if the peer has neither agreed to give receipts nor declined. */
  public void checkNegotiated() throws IOException {
    if (requestFailure != null) {
      throw new IOException(
          "the peer could not be asked to confirm that it wrote out the input: "
              + Text.reason(requestFailure),
          requestFailure);
    }
  }

  /** Returns the listener for {@link #offer}. Open it before that of the service. */
  public static Listener listen(Node node, String service) throws IOException {
    return node.listen(RefusalReasons.SERVICE, new Access.UsersOf(List.of(service)));
  }

  /** Answers the request of {@code peer} in the background, until the listener is closed. */
  public static DeliveryReceipts offer(Listener requests, String peer) {
    DeliveryReceipts receipts = new DeliveryReceipts();
    Threads.startDaemon("weft-receipts", () -> receipts.serve(requests, peer));
    return receipts;
  }

  private void serve(Listener requests, String peer) {
    try {
      while (true) {
        Connection request = requests.accept();
        if (channel != null || !request.peer().equals(peer) || !answer(request)) {
          request.abort();
        }
      }
    } catch (IOException theListenerIsClosed) {
      // The command is ending.
    }
  }

  private boolean answer(Connection request) {
    try {
      if (!readsHello(request)) {
        return false;
      }
      channel = request;
      request.outputStream().write(HELLO);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static boolean readsHello(Connection channel) throws IOException {
    channel.setReadTimeout(HELLO_TIMEOUT);
    boolean hello = channel.inputStream().read() == HELLO;
    channel.setReadTimeout(Duration.ZERO);
    return hello;
  }

  /** Tells the peer that its whole stream has been written out. */
  public void send() {
    Connection open = channel;
    try {
      if (open != null) {
        open.outputStream().write(WRITTEN);
      }
    } catch (IOException reportedByAwait) {
      LOG.debug("could not send the receipt", reportedByAwait);
    }
  }

  /**
   * Waits for the peer's receipt, for as long as the peer and the path are alive.
   *
   * @return false if the peer gives no receipts
   * @throws IOException if it does, and this one will not come
   */
  public boolean await() throws IOException {
    Connection open = channel;
    if (open == null) {
      return false;
    }
    IOException cause = null;
    try (open) {
      if (open.inputStream().read() == WRITTEN) {
        open.close();
        open.delivered().join(); // If this end's receipt is lost, the peer reports that.
        return true;
      }
    } catch (IOException e) {
      cause = e;
    }
    throw new IOException(
        open.peer() + " failed, or the path to it broke, before it had written out all the input",
        cause);
  }
}
