package io.weft.support.dial;

import io.weft.Finding;
import io.weft.internal.net.LinkRace;
import io.weft.internal.net.PeerProof;
import io.weft.internal.text.Text;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Dialer;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A driver that gets out through a proxy or a login node. Each end that has such a gateway dials
 * the other's addresses through it, so it does not matter which end asked for the connection.
 *
 * <p>A subclass supplies {@link #dial} and a descriptor whose first setting names the gateway. It
 * declares {@link Trait#NEEDS_ENCRYPTION}, since a gateway can turn a break into a clean end.
 */
public abstract class GatewayDriver implements Dialer {
  // When both ends dial, one whose dials have all failed says so.
  private static final int FAILED = 2;
  private static final int REASON = 1;

  /** For subclasses. */
  protected GatewayDriver() {}

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    Host host = setup.host();
    boolean dials = host.settings().find(descriptor().settings().getFirst().name()).isPresent();
    SharedListener listener = SharedListener.of(host);
    try (SharedListener.ExpectedDial expected =
        listener.expect(new DialHandshake(setup, setup.initiator()))) {
      AddressOffer mine = new AddressOffer(addresses(listener, host, dials), dials);
      AddressOffer theirs = AddressOffer.decode(setup.exchange(mine.encode(), deadline));
      if (dials && theirs.dials()) {
        return bothWays(setup, theirs, expected, deadline);
      }
      if (!dials && !theirs.dials()) {
        throw new IOException("neither end has <" + descriptor().name() + "> in its settings");
      }
      return dials ? call(setup, theirs, deadline) : expected.await(deadline);
    }
  }

  /**
   * Dials nothing: the path to the rendezvous is checked anyway, and a refused login must not be
   * repeated.
   */
  @Override
  public List<Finding> examine(Host host, Deadline deadline) {
    String name = descriptor().name();
    Attribute place = descriptor().settings().getFirst();
    String use =
        host.gateway().equals(Optional.of(name))
            ? " is the way to the rendezvous"
            : " is used only for peers, and was not tried";
    String text =
        host.settings()
            .find(place.name())
            .map(value -> place.shown(value) + use)
            .orElse("not set up here");
    return List.of(new Finding(name, Finding.Level.NOTE, text));
  }

  private static List<InetSocketAddress> addresses(
      SharedListener listener, Host host, boolean optional) throws IOException {
    try {
      return listener.addresses(host);
    } catch (BindException e) {
      if (optional) {
        return List.of();
      }
      throw e;
    }
  }

  private Link call(Setup setup, AddressOffer theirs, Deadline deadline) throws IOException {
    return Calls.call(
        theirs,
        new DialHandshake(setup, !setup.initiator()),
        setup.peer()::whyNotDialThroughGateway,
        address -> dial(setup.host(), address, deadline),
        deadline);
  }

  /** Both dials may get through, so the initiator marks the link that it keeps with one byte. */
  private Link bothWays(
      Setup setup, AddressOffer theirs, SharedListener.ExpectedDial expected, Deadline deadline)
      throws IOException {
    setup.run(
        "listen",
        () -> expected.cancel(Text.printable(Fields.parse(setup.receive(deadline)).text(REASON))));
    LinkRace race = new LinkRace(Duration.ZERO, deadline);
    race.add(
        "through this end's gateway",
        _ -> awaitMark(setup, callAndReportFailure(setup, theirs, deadline), deadline));
    race.add("through the other's", _ -> awaitMark(setup, expected.await(deadline), deadline));
    Link link = race.run();
    return setup.initiator() ? PeerProof.exchange(link, new byte[1], new byte[0], deadline) : link;
  }

  private Link callAndReportFailure(Setup setup, AddressOffer theirs, Deadline deadline)
      throws IOException {
    try {
      return call(setup, theirs, deadline);
    } catch (ConnectException e) {
      setup.send(new FieldWriter(FAILED).text(REASON, Text.printable(Text.reason(e))).toBytes());
      throw e;
    }
  }

  private static Link awaitMark(Setup setup, Link link, Deadline deadline) throws IOException {
    return setup.initiator() ? link : PeerProof.exchange(link, new byte[0], new byte[1], deadline);
  }
}
