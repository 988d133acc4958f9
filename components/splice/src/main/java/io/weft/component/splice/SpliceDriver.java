package io.weft.component.splice;

import io.weft.Finding;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.net.AddressRanges;
import io.weft.internal.net.PeerProof;
import io.weft.internal.text.Text;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.link.SocketLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * The {@code splice} driver: TCP hole punching by simultaneous open. Both ends dial at the same
 * moment, so that each firewall or NAT takes the other's SYN for the answer to its own.
 *
 * <pre>{@code
 * initiator             acceptor
 *              <-  ping           both ask the rendezvous for their public ports meanwhile
 *        pong  ->                 now knows the round trip
 *     address  ->
 *              <-  address        waits half a round trip, and dials
 *       dials
 * }</pre>
 */
final class SpliceDriver implements Component {
  /** Long enough for a lost dial to be sent again twice, after 1 s and 3 s. */
  private static final Duration PUNCH_TIMEOUT = Duration.ofMillis(3500);

  /** A longer round trip says that the peer was busy, and not that it is far. */
  private static final Duration LONGEST_WAIT = Duration.ofMillis(200);

  // Message types.
  private static final int PING = 1;
  private static final int PONG = 2;
  private static final int CANDIDATE = 3;

  // The fields of CANDIDATE.
  private static final int ADDRESS = 1;
  private static final int PORT = 2;
  private static final int PORT_CHANGED = 3;

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
          SPI_VERSION,
          Descriptor.Kind.DRIVER,
          "splice",
          "A direct TCP connection that both ends dial at once, through firewalls and NATs.");

  private record PeerReply(Fields candidate, Optional<Duration> roundTrip) {}

  /** The other end's public address. */
  private record Candidate(InetSocketAddress address, boolean portChanged) {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public List<Finding> examine(Host host, Deadline deadline) {
    return NatCheck.examine(host, deadline);
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    NatMapping.checkDirect(setup.host());
    MappingCache cache = setup.peer().keep(MappingCache.class, MappingCache::new);
    MappingCache.Entry cached = setup.control() ? null : cache.take().orElse(null);
    Optional<Duration> known = cached == null ? Optional.empty() : cached.roundTrip();
    FutureTask<PeerReply> listening = new FutureTask<>(() -> listen(setup, known, deadline));
    setup.run("listen", listening::run);
    try (NatMapping mine = takeOrObserve(cached, setup.host(), deadline)) {
      if (setup.initiator()) {
        setup.send(encodeCandidate(mine));
      }
      PeerReply reply = listening.get();
      Candidate theirs = readCandidate(setup, mine, reply.candidate());
      if (!setup.initiator()) {
        setup.send(encodeCandidate(mine));
      }
      if (setup.control()) {
        cache.prefetch(setup.host(), reply.roundTrip());
      }
      if (!setup.initiator()) {
        Thread.sleep(
            Collections.min(List.of(reply.roundTrip().orElseThrow().dividedBy(2), LONGEST_WAIT)));
      }
      return punch(setup, mine, theirs, deadline.atMost(PUNCH_TIMEOUT), deadline);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    }
  }

  private static NatMapping takeOrObserve(
      MappingCache.@Nullable Entry cached, Host host, Deadline deadline)
      throws IOException, InterruptedException {
    try {
      NatMapping ready = cached == null ? null : cached.await().orElse(null);
      return ready != null ? ready : NatMapping.observe(host, deadline);
    } catch (InterruptedException e) {
      Optional.ofNullable(cached).ifPresent(MappingCache.Entry::close);
      throw e;
    }
  }

  /** Waits for the other end's address. An acceptor times the round trip, unless it knows it. */
  private static PeerReply listen(Setup setup, Optional<Duration> known, Deadline deadline)
      throws IOException {
    Optional<Duration> roundTrip = known;
    boolean timing = !setup.initiator() && known.isEmpty();
    long start = System.nanoTime();
    if (timing) {
      setup.send(new FieldWriter(PING).toBytes());
    }
    Fields candidate = null;
    while (candidate == null || (timing && roundTrip.isEmpty())) {
      Fields message = Fields.parse(setup.receive(deadline));
      switch (message.type()) {
        case PING -> setup.send(new FieldWriter(PONG).toBytes());
        case PONG -> roundTrip = Optional.of(Duration.ofNanos(System.nanoTime() - start));
        case CANDIDATE -> candidate = message;
        default -> {}
      }
    }
    return new PeerReply(candidate, roundTrip);
  }

  private static byte[] encodeCandidate(NatMapping mine) {
    return new FieldWriter(CANDIDATE)
        .bytes(ADDRESS, mine.observed().getAddress().getAddress())
        .number(PORT, mine.observed().getPort())
        .flag(PORT_CHANGED, mine.portChanged())
        .toBytes();
  }

  private static Candidate readCandidate(Setup setup, NatMapping mine, Fields in)
      throws IOException {
    InetAddress address = InetAddress.getByAddress(in.bytes(ADDRESS));
    long port = in.number(PORT);
    if (port < 1 || port > 0xffff) {
      throw new ProtocolException("the peer offered the port " + port);
    }
    InetSocketAddress candidate = new InetSocketAddress(address, (int) port);
    Optional<String> whyNot =
        mine.observed().getAddress().getClass().isInstance(address)
            ? setup.peer().whyNotDial(address)
            : Optional.of("one end reaches the rendezvous by IPv4 and the other by IPv6");
    if (whyNot.isPresent()) {
      String cause =
          AddressRanges.isPublic(address)
              ? ""
              : "; the rendezvous of %s is on its own network, and so sees no public port to splice"
                  .formatted(setup.peer().name());
      throw new ConnectException(
          Text.hostPort(candidate) + " (not dialled: " + whyNot.get() + ")" + cause);
    }
    return new Candidate(candidate, in.has(PORT_CHANGED));
  }

  private static Link punch(
      Setup setup, NatMapping mine, Candidate theirs, Deadline punchDeadline, Deadline deadline)
      throws IOException {
    byte[] proof = setup.secret(setup.initiator() ? "initiator" : "acceptor");
    byte[] expected = setup.secret(setup.initiator() ? "acceptor" : "initiator");
    try (HolePuncher puncher = new HolePuncher(mine.local(), theirs.address())) {
      for (SocketChannel socket; (socket = puncher.punch(punchDeadline)) != null; ) {
        try {
          return PeerProof.exchange(new SocketLink(socket), proof, expected, deadline);
        } catch (InterruptedIOException | ProtocolException e) {
          throw e;
        } catch (IOException reset) {
          // The reset for an earlier dial hit this connection at the other end, which keeps
          // dialling.
        }
      }
      throw new ConnectException(puncher.report() + hint(setup, mine, theirs));
    }
  }

  private static String hint(Setup setup, NatMapping mine, Candidate theirs) {
    if (!mine.portChanged() && !theirs.portChanged()) {
      return "";
    }
    return "; the NAT of %s changes ports, so it is probably symmetric"
        .formatted(mine.portChanged() ? "this end" : setup.peer().name());
  }
}
