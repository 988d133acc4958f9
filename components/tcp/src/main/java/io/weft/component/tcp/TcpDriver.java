package io.weft.component.tcp;

import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Dialer;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.link.SocketLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The acceptor offers its addresses, and the initiator dials them until the right peer answers. */
final class TcpDriver implements Dialer {
  private static final int MAX_ADDRESSES = 64;

  // The acceptor's message: an address and a port for each way in.
  private static final int OFFER = 1;
  private static final int ADDRESS = 1;
  private static final int PORT = 2;

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(SPI_VERSION, Descriptor.Kind.DRIVER, "tcp", "A direct TCP connection.")
          .withSetting(
              Attribute.of(
                  "ports",
                  "The ports from which a node picks the one that it listens on.",
                  "a port or a range of ports from 1 to 65535, as in 20000-20100",
                  PortRange::isValid));

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    Knock knock = new Knock(setup);
    return new SocketLink(
        setup.initiator() ? call(setup, knock, deadline) : answer(setup, knock, deadline));
  }

  private static SocketChannel answer(Setup setup, Knock knock, Deadline deadline)
      throws IOException {
    Host host = setup.host();
    Doorway doorway = host.keep(Doorway.class, () -> new Doorway(host));
    try (Doorway.Visit visit = doorway.expect(knock)) {
      FieldWriter offer = new FieldWriter(OFFER);
      for (InetSocketAddress way : doorway.addresses().stream().limit(MAX_ADDRESSES).toList()) {
        offer.bytes(ADDRESS, way.getAddress().getAddress()).text(PORT, "" + way.getPort());
      }
      setup.send(offer.toBytes());
      return visit.await(deadline);
    }
  }

  private static SocketChannel call(Setup setup, Knock knock, Deadline deadline)
      throws IOException {
    AddressRace race = new AddressRace(socket -> knock.knock(socket, deadline), deadline);
    for (InetSocketAddress address : readOffer(setup.receive(deadline))) {
      race.enter(address, setup.peer().whyNotDial(address.getAddress()));
    }
    SocketChannel winner = race.run();
    try {
      knock.confirm(winner);
      return winner;
    } catch (IOException e) {
      winner.close();
      throw e;
    }
  }

  private static List<InetSocketAddress> readOffer(byte[] message) throws IOException {
    Fields offer = Fields.parse(message);
    List<byte[]> addresses = offer.all(ADDRESS);
    List<String> ports = offer.texts(PORT);
    if (addresses.isEmpty()
        || addresses.size() > MAX_ADDRESSES
        || ports.size() != addresses.size()) {
      throw new ProtocolException(
          "the peer offered " + addresses.size() + " addresses; expected 1 to " + MAX_ADDRESSES);
    }
    List<InetSocketAddress> ways = new ArrayList<>();
    for (int i = 0; i < addresses.size(); i++) {
      InetAddress address = InetAddress.getByAddress(addresses.get(i));
      ways.add(new InetSocketAddress(address, Integer.parseInt(ports.get(i))));
    }
    return ways;
  }

  @Override
  public Link dial(Host host, InetSocketAddress target, Deadline deadline) throws IOException {
    AddressRace race = new AddressRace(_ -> {}, deadline);
    for (InetAddress address : InetAddress.getAllByName(target.getHostString())) {
      race.enter(
          new InetSocketAddress(address, target.getPort()),
          host.reaches(address)
              ? Optional.empty()
              : Optional.of("outside the interfaces that this node may use"));
    }
    return new SocketLink(race.run());
  }
}
