package io.weft.support.dial;

import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** One end offers its addresses, and the other dials them until the right peer answers. */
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

  /** Plays the end that listens. All of a node's drivers share its port. */
  public static Link answer(Setup setup, Deadline deadline) throws IOException {
    Host host = setup.host();
    Doorway doorway = Doorway.of(host);
    try (Doorway.Visit visit = doorway.expect(new Knock(setup, setup.initiator()))) {
      setup.send(new Offer(doorway.addresses(host), false).encode());
      return visit.await(deadline);
    }
  }

  /** Starts to listen as {@link #answer} does, and returns where. */
  public static List<InetSocketAddress> listen(Host host) throws IOException {
    return Doorway.of(host).addresses(host);
  }

  /** Plays the end that dials. */
  public static Link call(Setup setup, Deadline deadline) throws IOException {
    return call(
        Offer.decode(setup.receive(deadline)),
        new Knock(setup, !setup.initiator()),
        setup.peer()::whyNotDial,
        address -> Sockets.connect(address, deadline),
        deadline);
  }

  static Link call(Offer offer, Knock knock, Rule rule, Dial dial, Deadline deadline)
      throws IOException {
    if (offer.addresses().isEmpty()) {
      throw new ConnectException("the other end cannot listen");
    }
    FirstOf race = FirstOf.addresses(deadline);
    boolean loopbackOnly =
        offer.addresses().stream().allMatch(way -> way.getAddress().isLoopbackAddress());
    for (InetSocketAddress address : offer.addresses()) {
      Optional<String> whyNot = rule.whyNot(address.getAddress());
      // Every host offers its loopback addresses, so they would only lengthen the report.
      if (whyNot.isEmpty() || loopbackOnly || !address.getAddress().isLoopbackAddress()) {
        race.enter(address, whyNot, () -> knock.knock(dial.open(address), deadline));
      }
    }
    return knock.confirm(race.run(), deadline);
  }
}
