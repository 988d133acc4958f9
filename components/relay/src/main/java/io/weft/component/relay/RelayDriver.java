package io.weft.component.relay;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import io.weft.internal.framing.FrameReader;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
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
}
