package io.weft.rendezvous.connection;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.net.TcpSockets;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Credential;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;

/**
 * A mutually authenticated TLS connection to a node or another server, which carries framed
 * messages. One thread receives, and any thread may send.
 */
public final class TlsConnection {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

  /** How long a server waits for another server's handshake, or for its answer. */
  public static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(10);

  /** Opens the plain link below TLS. */
  public interface Dialer {
    Link dial(InetSocketAddress address, Deadline deadline) throws IOException;
  }

  public final BlockingLink link;
  public final InetSocketAddress address;
  private final FrameReader frames;
  private volatile Credential credential;
  private volatile boolean resetOnSend;
  private volatile Consumer<String> disconnectAction;

  private TlsConnection(
      Link plain, InetSocketAddress address, Trust trust, SSLEngine engine, Deadline deadline)
      throws IOException {
    this.link = new BlockingLink(TlsLink.open(plain, engine, deadline), "the connection");
    this.credential = trust.peerOf(engine);
    this.address = address;
    this.disconnectAction = link::abort;
    this.frames = new FrameReader(link);
  }

  /** Performs the server's side of the handshake on an accepted link. */
  public static TlsConnection accept(
      Link plain, InetSocketAddress from, Trust trust, Deadline deadline) throws IOException {
    return new TlsConnection(plain, from, trust, trust.engineForClients(), deadline);
  }

  /** Connects to a rendezvous of the grid. */
  public static TlsConnection connect(InetSocketAddress address, Dialer dialer, Trust trust)
      throws IOException {
    Link plain = dialer.dial(address, Deadline.after(CONNECT_TIMEOUT));
    // The handshake has its own timeout, since the dial may have waited for a person to log in.
    return new TlsConnection(
        plain, address, trust, trust.engineToRendezvous(address), Deadline.after(ANSWER_TIMEOUT));
  }

  /** Returns the other end's current credential, which a registered node can renew. */
  public Credential credential() {
    return credential;
  }

  void setCredential(Credential renewed) {
    credential = renewed;
  }

  /** Replaces the action of {@link #disconnect}, which by default aborts the link. */
  public void onDisconnect(Consumer<String> action) {
    disconnectAction = action;
  }

  public BootstrapMessage receive(Deadline deadline) throws IOException {
    return BootstrapMessage.decode(receiveFrame(deadline));
  }

  public byte[] receiveFrame(Deadline deadline) throws IOException {
    return frames.read(deadline);
  }

  public void send(BootstrapMessage message, Deadline deadline) throws IOException {
    send(message.encode(), deadline);
  }

  /** Sends a message. A failure closes the link, since nothing can follow half a frame. */
  public void send(byte[] message, Deadline deadline) throws IOException {
    try {
      link.write(FrameReader.frame(message), deadline);
    } catch (IOException e) {
      if (TcpSockets.isReset(e)) {
        resetOnSend = true;
      }
      link.abort(Text.reason(e));
      throw e;
    }
  }

  /** Returns whether a reset caused this failure. The kernel may have reported it to a sender. */
  public boolean wasReset(IOException failure) {
    return resetOnSend || TcpSockets.isReset(failure);
  }

  /** Ends the connection from any thread. */
  void disconnect(String reason) {
    disconnectAction.accept(reason);
  }

  /** Sends final messages with a short timeout, and ignores a failure. */
  public void sendFinal(List<? extends BootstrapMessage> messages) {
    Deadline deadline = Deadline.after(CLOSE_TIMEOUT);
    try {
      for (BootstrapMessage message : messages) {
        send(message, deadline);
      }
    } catch (IOException e) {
      LOG.debug("could not send the final messages to " + this + ": " + Text.reason(e));
    }
  }

  /** Sends the reason for a refusal, if the client still reads, and closes the link. */
  void refuse(String reason) {
    try {
      send(new Refused(Text.printable(reason)), Deadline.after(CLOSE_TIMEOUT));
      link.finish();
    } catch (IOException e) {
      LOG.debug("could not tell " + this + " why it is refused: " + Text.reason(e));
    }
  }

  @Override
  public String toString() {
    return Text.hostPort(address) + " (ticket " + credential.id() + ")";
  }
}
