package io.weft.component.tcp;

import io.weft.Finding;
import io.weft.internal.net.PortRange;
import io.weft.internal.net.TcpSockets;
import io.weft.internal.text.Text;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Dialer;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.dial.Calls;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.List;

/** The {@code tcp} driver: the acceptor offers its addresses, and the initiator dials them. */
final class TcpDriver implements Dialer {

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(SPI_VERSION, Descriptor.Kind.DRIVER, "tcp", "A direct TCP connection.")
          .withSetting(
              Attribute.of(
                      "ports",
                      "The ports from which a node picks the one that it listens on.",
                      "a port or a range of ports from 1 to 65535, as in 20000-20100",
                      PortRange::isValid)
                  .withNarrowing(PortRange::contains));

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return setup.initiator() ? Calls.call(setup, deadline) : Calls.answer(setup, deadline);
  }

  @Override
  public Link dial(Host host, InetSocketAddress target, Deadline deadline) throws IOException {
    return TcpSockets.connect(host, target, deadline);
  }

  /**
   * A busy port is only a warning: a node can still dial out, and a running node may hold the port.
   */
  @Override
  public List<Finding> examine(Host host, Deadline deadline) throws IOException {
    try {
      List<String> places = Calls.listen(host).stream().map(Text::hostPort).toList();
      return List.of(
          new Finding("tcp", Finding.Level.OK, "can listen, as on " + String.join(", ", places)));
    } catch (BindException e) {
      return List.of(new Finding("tcp", Finding.Level.WARNING, Text.reason(e)));
    }
  }
}
