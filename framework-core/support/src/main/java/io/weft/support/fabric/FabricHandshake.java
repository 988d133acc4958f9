package io.weft.support.fabric;

import static io.weft.support.fabric.PortMemory.NOT_CHOSEN;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.fabric.FabricConnectionPool.Entry;
import io.weft.support.link.BlockingLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/**
 * Sets up one link: the ends exchange fabric addresses or agree to reuse a connection over the
 * negotiation channel, and then authenticate each other on the fabric.
 *
 * <pre>{@code
 * initiator                 acceptor
 *  WARM number   ->                       if it has an idle connection
 *                <-  TAKEN, or GONE       after GONE it goes on with
 *  NEW address   ->
 *                <-  NEW address
 *  proof         =>                       on the fabric
 *                <=  proof
 *  DONE          ->                       only if an end has said that it has more ports
 * }</pre>
 *
 * <p>While an end has more ports, a failure is not final: the acceptor answers REFUSED if it cannot
 * use an offer, and the initiator sends its next offer in place of DONE.
 */
record FabricHandshake(
    Setup setup,
    FabricConnectionManager manager,
    FabricConnectionPool pool,
    int ringBytes,
    Via via,
    Deadline deadline) {
  // Message types.
  private static final int NEW = 1;
  private static final int WARM = 2;
  private static final int TAKEN = 3;
  private static final int GONE = 4;
  private static final int REFUSED = 5;
  private static final int DONE = 6;

  // Fields.
  private static final int NUMBER = 1;
  private static final int ADDRESS = 2;
  private static final int IP_ADDRESS = 3;
  private static final int PID_SPACE = 4;
  private static final int PID = 5;
  private static final int PORT = 6;
  private static final int MORE_PORTS = 7;
  private static final int REASON = 8;

  private static final Log LOG = Log.sanitizing("io.weft");
  private static final int MAX_OFFERS = 6;

  /** More than the largest MTU, since a path that loses only full packets hangs later. */
  private static final int FIRST_PROOF_BYTES = 12 << 10;

  private static final int PROOF_BYTES = 32;
  private static final Duration TIME_TO_PROVE = Duration.ofSeconds(10);
  private static final Duration TIME_BEFORE_NEXT_PORT = Duration.ofSeconds(3);
  private static final Duration TIME_TO_RENEW = Duration.ofMillis(200);
  private static final long RENEW_PAUSE_NANOS = 50_000;

  Link initiate() throws IOException {
    Entry kept = pool.takeOwn(ringBytes, via).orElse(null);
    if (kept != null) {
      try (Claim claim = new Claim(kept.connection())) {
        byte[] offer = new FieldWriter(WARM).number(NUMBER, kept.number()).toBytes();
        if (Fields.parse(setup.exchange(offer, deadline)).type() == TAKEN) {
          prove(kept, PROOF_BYTES, TIME_TO_PROVE);
          return link(claim, kept);
        }
      }
    }
    return offerPorts();
  }

  private Link offerPorts() throws IOException {
    PortMemory memory = setup.peer().keep(PortMemory.class, PortMemory::new);
    Candidates ports = new Candidates();
    ports.set(memory.sort(NOT_CHOSEN, manager.ports(via, Optional.empty())));
    List<String> failures = new ArrayList<>();
    try {
      for (int offers = 1; ; offers++) {
        try (Claim claim = open(ports)) {
          Entry entry = new Entry(claim.connection, true, pool.nextNumber());
          boolean more = offers < MAX_OFFERS && !ports.isEmpty();
          Fields answer = Fields.parse(setup.exchange(addressMessage(entry, more), deadline));
          boolean again = more || (offers < MAX_OFFERS && answer.has(MORE_PORTS));
          try {
            if (answer.type() == REFUSED) {
              throw new ConnectException("at the peer: " + Text.printable(answer.text(REASON)));
            }
            connect(claim, answer);
            prove(entry, FIRST_PROOF_BYTES, again ? TIME_BEFORE_NEXT_PORT : TIME_TO_PROVE);
          } catch (IOException e) {
            if (!again || isCancelled(e)) {
              throw e;
            }
            failures.add(Text.reason(e));
            if (answer.has(MORE_PORTS)) {
              ports.left.add(claim.connection.port);
            }
            continue;
          }
          if (again) {
            setup.send(new FieldWriter(DONE).toBytes());
          }
          noteChoice(memory, NOT_CHOSEN, ports, claim.connection.port);
          return link(claim, entry);
        }
      }
    } catch (IOException e) {
      if (failures.isEmpty() || isCancelled(e)) {
        throw e;
      }
      failures.add(Text.reason(e));
      throw new IOException(String.join("; then ", new LinkedHashSet<>(failures)), e);
    }
  }

  Link accept() throws IOException {
    Fields offer = Fields.parse(setup.receive(deadline));
    if (offer.type() == WARM) {
      Entry kept = pool.takePeers(offer.number(NUMBER)).orElse(null);
      if (kept != null) {
        try (Claim claim = new Claim(kept.connection())) {
          if (renew(kept.connection())) {
            setup.send(new FieldWriter(TAKEN).toBytes());
            prove(kept, PROOF_BYTES, TIME_TO_PROVE);
            return link(claim, kept);
          }
        }
      }
      offer = Fields.parse(setup.exchange(new FieldWriter(GONE).toBytes(), deadline));
    }
    return answerOffers(offer);
  }

  private Link answerOffers(Fields firstOffer) throws IOException {
    PortMemory memory = setup.peer().keep(PortMemory.class, PortMemory::new);
    Map<String, Candidates> byPeersPort = new HashMap<>();
    Fields offer = firstOffer;
    for (int offers = 1; offers <= MAX_OFFERS && offer.type() == NEW; offers++) {
      String peersPort = offer.text(PORT);
      Candidates ports = byPeersPort.computeIfAbsent(peersPort, _ -> new Candidates());
      Claim opened;
      try {
        if (ports.isEmpty()) {
          ports.set(memory.sort(peersPort, manager.ports(via, Optional.of(offer.bytes(ADDRESS)))));
        }
        opened = openConnected(ports, offer);
      } catch (IOException e) {
        boolean more = offers < MAX_OFFERS && !ports.isEmpty();
        if (!more && !offer.has(MORE_PORTS)) {
          throw e;
        }
        FieldWriter refusal = new FieldWriter(REFUSED).flag(MORE_PORTS, more);
        offer =
            Fields.parse(setup.exchange(refusal.text(REASON, Text.reason(e)).toBytes(), deadline));
        continue;
      }
      try (Claim claim = opened) {
        Entry entry = new Entry(claim.connection, false, offer.number(NUMBER));
        boolean more = offers < MAX_OFFERS && !ports.isEmpty();
        setup.send(addressMessage(entry, more));
        if (more || offer.has(MORE_PORTS)) {
          offer = proveUntilNextMessage(entry);
          if (offer.type() != DONE) {
            continue;
          }
        } else {
          prove(entry, FIRST_PROOF_BYTES, TIME_TO_PROVE);
        }
        noteChoice(memory, peersPort, ports, claim.connection.port);
        return link(claim, entry);
      }
    }
    throw new ProtocolException("the peer sent no further offer, or more than " + MAX_OFFERS);
  }

  private Claim openConnected(Candidates ports, Fields offer) throws IOException {
    Claim claim = open(ports);
    try {
      connect(claim, offer);
      return claim;
    } catch (IOException | RuntimeException e) {
      claim.close();
      throw e;
    }
  }

  /** Returns DONE after a good proof, or the next offer, which need not wait for the timeout. */
  private Fields proveUntilNextMessage(Entry entry) throws IOException {
    FutureTask<Fields> next =
        new FutureTask<>(
            () -> {
              Fields message = Fields.parse(setup.receive(deadline));
              if (message.type() != DONE) {
                entry.connection().destroy();
              }
              return message;
            });
    setup.run("fabric-handshake", next::run);
    try {
      prove(entry, FIRST_PROOF_BYTES, TIME_TO_PROVE);
    } catch (IOException e) {
      if (isCancelled(e) || await(next).type() == DONE) {
        throw e;
      }
    }
    return await(next);
  }

  private Fields await(FutureTask<Fields> message) throws IOException {
    try {
      return message.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the peer");
    } catch (TimeoutException e) {
      throw new SocketTimeoutException("the peer did not report on the fabric in time");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }

  /** Opens the first port that will, and removes it and those before it. */
  private Claim open(Candidates ports) throws IOException {
    List<Fabric.Port> all = List.copyOf(ports.left);
    ports.left.clear();
    FabricConnection connection = manager.open(ringBytes, via, all);
    int at = all.stream().map(Fabric.Port::name).toList().indexOf(connection.port.name());
    ports.left.addAll(all.subList(at + 1, all.size()));
    return new Claim(connection);
  }

  private void noteChoice(
      PortMemory memory, String peersPort, Candidates ports, Fabric.Port chosen) {
    if (!chosen.name().equals(ports.firstName)) {
      memory.remember(peersPort, chosen);
      LOG.info(
          "%s is reached through %s, since %s failed"
              .formatted(setup.peer().name(), chosen.name(), ports.firstName));
    }
  }

  private static boolean isCancelled(IOException failure) {
    Throwable cause = failure.getCause() == null ? failure : failure.getCause();
    return cause instanceof InterruptedIOException && !(cause instanceof SocketTimeoutException);
  }

  /** The offer may have overtaken the message that ends the connection's last link. */
  private boolean renew(FabricConnection connection) {
    Deadline soon = deadline.atMost(TIME_TO_RENEW);
    while (!connection.renew()) {
      if (soon.expired() || connection.isDestroyed()) {
        return false;
      }
      LockSupport.parkNanos(RENEW_PAUSE_NANOS);
    }
    return true;
  }

  private static byte[] addressMessage(Entry entry, boolean morePorts) {
    FabricConnection connection = entry.connection();
    FieldWriter message =
        new FieldWriter(NEW)
            .number(NUMBER, entry.number())
            .text(PORT, connection.port.name())
            .flag(MORE_PORTS, morePorts)
            .bytes(ADDRESS, connection.endpoint.address())
            .text(PID_SPACE, PeerLiveness.pidSpace())
            .number(PID, ProcessHandle.current().pid());
    connection.endpoint.ipAddresses().forEach(ip -> message.bytes(IP_ADDRESS, ip.getAddress()));
    return message.toBytes();
  }

  private void connect(Claim claim, Fields peer) throws IOException {
    checkMayDial(peer.all(IP_ADDRESS));
    claim.connection.liveness.watchProcess(peer.text(PID_SPACE), peer.number(PID));
    claim.connection.connect(peer.bytes(ADDRESS));
  }

  private void checkMayDial(List<byte[]> offered) throws IOException {
    List<String> refusals = new ArrayList<>();
    for (byte[] bytes : offered) {
      InetAddress address = InetAddress.getByAddress(bytes);
      Optional<String> whyNot = setup.peer().whyNotDial(address);
      if (whyNot.isEmpty()) {
        return;
      }
      refusals.add(address.getHostAddress() + " (not dialled: " + whyNot.get() + ")");
    }
    if (!refusals.isEmpty()) {
      throw new ConnectException(String.join(", ", refusals));
    }
  }

  /** The initiator speaks first, since only then are both ends known to be listening. */
  private void prove(Entry entry, int bytes, Duration time) throws IOException {
    Deadline soon = deadline.atMost(time);
    ByteBuffer theirs = ByteBuffer.allocate(bytes);
    ByteBuffer mine = proof(setup.initiator(), entry, bytes);
    try (BlockingLink wire =
        new BlockingLink(new FabricLink(entry.connection(), () -> {}), "a trial")) {
      if (setup.initiator()) {
        wire.write(mine, soon);
      }
      wire.readFully(theirs, soon);
      if (!MessageDigest.isEqual(theirs.array(), proof(!setup.initiator(), entry, bytes).array())) {
        throw new ProtocolException("its other end belongs to another connection");
      }
      wire.write(mine, soon);
    } catch (IOException e) {
      throw FabricErrors.unreachable(entry.connection().endpoint.describe(), e);
    }
  }

  private Link link(Claim claim, Entry entry) {
    claim.handedOver = true;
    return new FabricLink(claim.connection, () -> pool.release(entry));
  }

  /** It differs for each offer, since an earlier one may have gone to another host. */
  private ByteBuffer proof(boolean ofInitiator, Entry entry, int bytes) {
    String label = (ofInitiator ? "initiator " : "acceptor ") + entry.number();
    return ByteBuffer.allocate(bytes).put(0, setup.secret(label));
  }

  /** The ports that one end has still to try. */
  private static final class Candidates {
    final List<Fabric.Port> left = new ArrayList<>();
    String firstName = "";

    void set(List<Fabric.Port> ports) {
      left.addAll(ports);
      firstName = ports.getFirst().name();
    }

    boolean isEmpty() {
      return left.isEmpty();
    }
  }

  /**
   * Destroys a connection unless a link has taken it over. The failed negotiation tells the peer.
   */
  private static final class Claim implements AutoCloseable {
    final FabricConnection connection;
    boolean handedOver;

    Claim(FabricConnection connection) {
      this.connection = connection;
    }

    @Override
    public void close() {
      if (!handedOver) {
        connection.destroy();
      }
    }
  }
}
