package io.weft.component.reverse;

import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.dial.Calls;
import java.io.IOException;

/** The {@code reverse} driver: the initiator listens, for an acceptor that can only dial out. */
final class ReverseDriver implements Component {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
          SPI_VERSION,
          Descriptor.Kind.DRIVER,
          "reverse",
          "A direct TCP connection that the accepting end dials.");

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return setup.initiator() ? Calls.answer(setup, deadline) : Calls.call(setup, deadline);
  }
}
