package io.weft.support.dial;

import static java.util.Objects.requireNonNull;

import io.weft.internal.net.LinkRace;
import io.weft.internal.net.TcpSockets;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Opens a direct TCP link. One end listens and offers its addresses, and the other dials them with
 * staggered starts until the expected peer answers.
 */
public final class Calls {
  /** Says why an address must not be dialled. */
  interface Rule {
    Optional<String> whyNot(InetAddress address) throws IOException;
  }

  /** Opens a link to an address. */
  interface Dial {
    Link open(InetSocketAddress address) throws IOException;
  }

  private Calls() {}

  /** Runs the listening end. All of a node's drivers share its port. */
  public static Link answer(Setup setup, Deadline deadline) throws IOException {
    Host host = setup.host();
    SharedListener listener = SharedListener.of(host);
    DialHandshake handshake = new DialHandshake(setup, setup.initiator());
    try (SharedListener.ExpectedDial expected = listener.expect(handshake)) {
      setup.send(new AddressOffer(listener.addresses(host), false).encode());
      Link link = expected.await(deadline);
      setup.peer().reportDirectLink(handshake.translated());
      return link;
    }
  }

  /** Starts to listen as {@link #answer} does, and returns where. */
  public static List<InetSocketAddress> listen(Host host) throws IOException {
    return SharedListener.of(host).addresses(host);
  }

  /** Runs the dialling end. */
  public static Link call(Setup setup, Deadline deadline) throws IOException {
    DialHandshake handshake =
        new DialHandshake(setup, !setup.initiator(), setup.host().addresses());
    Link link =
        call(
            AddressOffer.decode(setup.receive(deadline)),
            handshake,
            setup.peer()::whyNotDial,
            address -> TcpSockets.connect(address, deadline),
            deadline);
    setup.peer().reportDirectLink(handshake.translated());
    return link;
  }

  static Link call(
      AddressOffer offer, DialHandshake handshake, Rule rule, Dial dial, Deadline deadline)
      throws IOException {
    if (offer.addresses().isEmpty()) {
      throw new ConnectException("the other end cannot listen");
    }
    LinkRace race = LinkRace.ofAddresses(deadline);
    Map<Link, InetAddress> dialled = new ConcurrentHashMap<>();
    boolean loopbackOnly =
        offer.addresses().stream().allMatch(offered -> offered.getAddress().isLoopbackAddress());
    for (InetSocketAddress address : offer.addresses()) {
      Optional<String> whyNot = rule.whyNot(address.getAddress());
      // Every host offers its loopback addresses, so they would only lengthen the report.
      if (whyNot.isEmpty() || loopbackOnly || !address.getAddress().isLoopbackAddress()) {
        race.add(
            address,
            whyNot,
            _ -> {
              Link link = handshake.begin(dial.open(address), deadline);
              dialled.put(link, address.getAddress());
              return link;
            });
      }
    }
    Link winner = race.run();
    return handshake.confirm(winner, requireNonNull(dialled.get(winner)), deadline);
  }
}
