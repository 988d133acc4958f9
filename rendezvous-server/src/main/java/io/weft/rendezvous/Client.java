package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.internal.framing.FrameReader;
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
final class Client {
  private static final Duration FAREWELL_LIMIT = Duration.ofSeconds(1);
  private static final Duration CONNECT_TIME = Duration.ofSeconds(5);

  /** How long a server waits for another server's handshake, or for its answer. */
  static final Duration ANSWER_TIME = Duration.ofSeconds(10);

  /** Opens the plain link below TLS. */
  interface Dialer {
    Link dial(InetSocketAddress address, Deadline deadline) throws IOException;
  }

  final BlockingLink link;
  final InetSocketAddress address;
  private final FrameReader frames;
  private volatile Credential credential;
  private volatile Consumer<String> expulsion;

  private Client(
      Link plain, InetSocketAddress address, Trust trust, SSLEngine engine, Deadline deadline)
      throws IOException {
    this.link = new BlockingLink(TlsLink.open(plain, engine, deadline), "the connection");
    this.credential = trust.peerOf(engine);
    this.address = address;
    this.expulsion = link::abort;
    this.frames = new FrameReader(link);
  }

  /** Performs the server's side of the handshake on an accepted link. */
  static Client accept(Link plain, InetSocketAddress from, Trust trust, Deadline deadline)
      throws IOException {
    return new Client(plain, from, trust, trust.engineForClients(), deadline);
  }

  /** Connects to a rendezvous of the grid. */
  static Client connect(InetSocketAddress address, Dialer dialer, Trust trust) throws IOException {
    Link plain = dialer.dial(address, Deadline.after(CONNECT_TIME));
    // The handshake has its own timeout, since the dial may have waited for a person to log in.
    return new Client(
        plain, address, trust, trust.engineToRendezvous(), Deadline.after(ANSWER_TIME));
  }

  /** Returns the other end's current credential, which a registered node can renew. */
  Credential credential() {
    return credential;
  }

  void setCredential(Credential renewed) {
    credential = renewed;
  }

  /** Replaces the action of {@link #expel}, which by default aborts the link. */
  void onExpel(Consumer<String> action) {
    expulsion = action;
  }

  BootstrapMessage receive(Deadline deadline) throws IOException {
    return BootstrapMessage.decode(receiveFrame(deadline));
  }

  byte[] receiveFrame(Deadline deadline) throws IOException {
    return frames.read(deadline);
  }

  void send(BootstrapMessage message, Deadline deadline) throws IOException {
    send(message.encode(), deadline);
  }

  /** Sends a message. A failure closes the link, since nothing can follow half a frame. */
  void send(byte[] message, Deadline deadline) throws IOException {
    try {
      link.write(FrameReader.frame(message), deadline);
    } catch (IOException e) {
      link.abort(Text.reason(e));
      throw e;
    }
  }

  /** Ends the connection from any thread. */
  void expel(String reason) {
    expulsion.accept(reason);
  }

  /** Sends final messages with a short timeout, and ignores a failure. */
  void offerLast(List<? extends BootstrapMessage> messages) {
    Deadline deadline = Deadline.after(FAREWELL_LIMIT);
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
      send(new Refused(Text.printable(reason)), Deadline.after(FAREWELL_LIMIT));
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
