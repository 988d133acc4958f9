package io.weft.component.tls;

import io.weft.internal.net.PeerProof;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.link.TlsLink;
import java.io.IOException;

/**
 * The {@code tls} layer: mutual TLS 1.3 between the two nodes. Processes that share a ticket share
 * a certificate, so each end first sends a one-time secret. That stops an intermediary from
 * swapping two connections.
 */
final class TlsFilter implements Component {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(SPI_VERSION, Descriptor.Kind.FILTER, "tls", "Mutual TLS 1.3, end to end.")
          .withTraits(Trait.ENCRYPTS);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    Link tls = TlsLink.open(setup.below(deadline), setup.newTlsEngine(), deadline);
    byte[] mine = setup.secret(setup.initiator() ? "initiator" : "acceptor");
    byte[] expected = setup.secret(setup.initiator() ? "acceptor" : "initiator");
    return PeerProof.exchange(tls, mine, expected, deadline);
  }
}
