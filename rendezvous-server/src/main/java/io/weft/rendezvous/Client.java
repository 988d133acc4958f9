package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.spi.Deadline;
import io.weft.support.Text;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.TlsLink;
import io.weft.support.wire.FrameReader;
import io.weft.trust.Credential;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;

/** An authenticated connection. One thread receives, and any may send. */
final class Client {
  private static final Duration FAREWELL_LIMIT = Duration.ofSeconds(1);

  final BlockingLink link;
  final Credential credential;
  final InetSocketAddress address;
  private final FrameReader frames;

  Client(TlsLink tls, Credential credential, InetSocketAddress address) {
    this.link = new BlockingLink(tls, "the connection");
    this.credential = credential;
    this.address = address;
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
