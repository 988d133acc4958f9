package io.weft.component.relay;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The {@code relay} driver. Each end opens a link to its own rendezvous server. The initiator's
 * link is forwarded to the acceptor's server, which pairs the two by their token.
 */
final class RelayDriver implements Component {

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION, Descriptor.Kind.DRIVER, "relay", "Passes bytes through the rendezvous.")
          .withTraits(Trait.NEEDS_ENCRYPTION, Trait.RELAYED);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {

    Link toRendezvous = setup.host().dialRendezvous(deadline);
    try (BlockingLink link = new BlockingLink(toRendezvous, "the link to the relay")) {
      Optional<NodeName> towards =
          setup.initiator() ? Optional.of(NodeName.parse(setup.peer().name())) : Optional.empty();
      link.write(
          FrameReader.frame(new JoinRelay(setup.secret("relay"), towards).encode()), deadline);
      awaitPeer(new FrameReader(link), deadline);
      return new RelayLink(link.detach(), setup.peer().name());
    }
  }

  private static void awaitPeer(FrameReader frames, Deadline deadline) throws IOException {
    try {
      while (!deadline.expired()) {
        switch (BootstrapMessage.decode(frames.read(deadline))) {
          case RelayJoined _ -> {
            return;
          }
          case Refused refused ->
              throw new IOException("the rendezvous refused to relay: " + refused.reason());
          case Unknown _ -> {}
          default -> throw new ProtocolException("the rendezvous did not answer as a relay does");
        }
      }
    } catch (SocketTimeoutException reportedBelow) {
      // The same outcome as messages that go on until the deadline.
    }
    throw new SocketTimeoutException("the other end did not reach the relay in time");
  }

  /** A paired link to the rendezvous. It rewords failures to say that the relay was lost. */
  private static final class RelayLink extends FilterLink {
    private final String peer;

    RelayLink(Link toRendezvous, String peer) {
      super(toRendezvous);
      this.peer = peer;
    }

    @Override
    public int read(ByteBuffer dst) throws IOException {
      try {
        return below.read(dst);
      } catch (IOException e) {
        throw lost(e);
      }
    }

    @Override
    public int write(ByteBuffer src) throws IOException {
      try {
        return below.write(src);
      } catch (IOException e) {
        throw lost(e);
      }
    }

    @Override
    public boolean flush() throws IOException {
      try {
        return below.flush();
      } catch (IOException e) {
        throw lost(e);
      }
    }

    @Override
    public void closeWrite() throws IOException {
      try {
        below.closeWrite();
      } catch (IOException e) {
        throw lost(e);
      }
    }

    /** Both causes reach this end as the same reset. */
    private IOException lost(IOException cause) {
      return new IOException(
          "the relay through the rendezvous was lost (%s): either the rendezvous or %s has gone"
              .formatted(Text.reason(cause), peer),
          cause);
    }
  }
}
