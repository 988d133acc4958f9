package io.weft.support.fabric;

import io.weft.internal.fabric.FabricErrors;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.support.fabric.FabricConnectionPool.Entry;
import io.weft.support.link.BlockingLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
 * }</pre>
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

  // Fields.
  private static final int NUMBER = 1;
  private static final int ADDRESS = 2;
  private static final int IP_ADDRESS = 3;
  private static final int PID_SPACE = 4;
  private static final int PID = 5;

  /** More than the largest MTU, since a path that loses only full packets hangs later. */
  private static final int FIRST_PROOF_BYTES = 12 << 10;

  private static final int PROOF_BYTES = 32;
  private static final Duration TIME_TO_PROVE = Duration.ofSeconds(10);
  private static final Duration TIME_TO_RENEW = Duration.ofMillis(200);
  private static final long RENEW_PAUSE_NANOS = 50_000;

  Link initiate() throws IOException {
    Entry kept = pool.takeOwn(ringBytes, via).orElse(null);
    if (kept != null) {
      try (Claim claim = new Claim(kept.connection())) {
        byte[] offer = new FieldWriter(WARM).number(NUMBER, kept.number()).toBytes();
        if (Fields.parse(setup.exchange(offer, deadline)).type() == TAKEN) {
          return prove(claim, kept, PROOF_BYTES);
        }
      }
    }
    long number = pool.nextNumber();
    try (Claim claim = new Claim(open(Optional.empty()))) {
      Fields answer =
          Fields.parse(setup.exchange(addressMessage(claim.connection, number), deadline));
      connect(claim, answer);
      return prove(claim, new Entry(claim.connection, true, number), FIRST_PROOF_BYTES);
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
            return prove(claim, kept, PROOF_BYTES);
          }
        }
      }
      offer = Fields.parse(setup.exchange(new FieldWriter(GONE).toBytes(), deadline));
    }
    long number = offer.number(NUMBER);
    try (Claim claim = new Claim(open(Optional.of(offer.bytes(ADDRESS))))) {
      connect(claim, offer);
      setup.send(addressMessage(claim.connection, number));
      return prove(claim, new Entry(claim.connection, false, number), FIRST_PROOF_BYTES);
    }
  }

  private FabricConnection open(Optional<byte[]> peersAddress) throws IOException {
    return manager.open(ringBytes, via, manager.ports(via, peersAddress).getFirst());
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

  private static byte[] addressMessage(FabricConnection connection, long number) {
    FieldWriter message =
        new FieldWriter(NEW)
            .number(NUMBER, number)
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
  private Link prove(Claim claim, Entry entry, int bytes) throws IOException {
    Deadline soon = deadline.atMost(TIME_TO_PROVE);
    ByteBuffer theirs = ByteBuffer.allocate(bytes);
    ByteBuffer mine = proof(setup.initiator(), bytes);
    try (BlockingLink wire =
        new BlockingLink(new FabricLink(claim.connection, () -> {}), "a trial")) {
      if (setup.initiator()) {
        wire.write(mine, soon);
      }
      wire.readFully(theirs, soon);
      if (!MessageDigest.isEqual(theirs.array(), proof(!setup.initiator(), bytes).array())) {
        throw new ProtocolException("its other end belongs to another connection");
      }
      wire.write(mine, soon);
    } catch (IOException e) {
      throw FabricErrors.unreachable(claim.connection.endpoint.describe(), e);
    }
    claim.handedOver = true;
    return new FabricLink(claim.connection, () -> pool.release(entry));
  }

  private ByteBuffer proof(boolean ofInitiator, int bytes) {
    return ByteBuffer.allocate(bytes).put(0, setup.secret(ofInitiator ? "initiator" : "acceptor"));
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
