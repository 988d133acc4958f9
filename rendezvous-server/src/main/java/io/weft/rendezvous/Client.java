package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.Bytes;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Credential;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** An authenticated connection. One thread receives, and any may send. */
final class Client {
  private static final Duration FAREWELL_LIMIT = Duration.ofSeconds(1);

  final BlockingLink link;
  final InetSocketAddress address;

  /** A registered node can renew it. */
  volatile Credential credential;

  /** What it sent with {@link BootstrapMessage.Identify}, if it did. */
  volatile Bytes secret = Bytes.EMPTY;

  /** Whether it is a node's end of a relayed link. */
  volatile boolean relayed;

  /**
   * How to end the connection from any thread, given the reason. Its owner may know a kinder way.
   */
  volatile Consumer<String> expulsion;

  private final FrameReader frames;

  Client(TlsLink tls, Credential credential, InetSocketAddress address) {
    this.link = new BlockingLink(tls, "the connection");
    this.credential = credential;
    this.address = address;
    this.expulsion = link::abort;
    this.frames = new FrameReader(link);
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

  /** Sends a message, or else closes the link, since nothing can follow half a frame. */
  void send(byte[] message, Deadline deadline) throws IOException {
    try {
      link.write(FrameReader.frame(message), deadline);
    } catch (IOException e) {
      link.abort(Text.reason(e));
      throw e;
    }
  }

  void expel(String reason) {
    expulsion.accept(reason);
  }

  /** Sends messages ahead of a refusal, if the client still reads. */
  void offerLast(List<? extends BootstrapMessage> messages) {
    Deadline deadline = Deadline.after(FAREWELL_LIMIT);
    try {
      for (BootstrapMessage message : messages) {
        send(message, deadline);
      }
    } catch (IOException e) {
      Log.debug("could not say the last to " + this + ": " + Text.reason(e));
    }
  }

  /** Tells the client why this is the end, if it still reads, and closes the link. */
  void refuse(String reason) {
    try {
      send(new Refused(Text.printable(reason)), Deadline.after(FAREWELL_LIMIT));
      link.finish();
    } catch (IOException e) {
      Log.debug("could not tell " + this + " why it is refused: " + Text.reason(e));
    }
  }

  @Override
  public String toString() {
    return Text.hostPort(address) + " (ticket " + credential.id() + ")";
  }
}
