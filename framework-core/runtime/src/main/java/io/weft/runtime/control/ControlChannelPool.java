package io.weft.runtime.control;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.limit.FairShare;
import io.weft.internal.log.Log;
import io.weft.runtime.bootstrap.BootstrapChannel;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.peer.ControlConnector;
import io.weft.runtime.peer.PeerChannel;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.session.NodeParts;
import io.weft.runtime.session.PeerSession;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A node's peer sessions and control handshakes. It opens a control channel on first use, one for
 * each pair of nodes. If both ends start at once, the handshake of the name that sorts first wins.
 *
 * <p>Lock order: a handshake's lock, then this one. Nothing is sent or closed under this one.
 */
public final class ControlChannelPool implements BootstrapChannel.Receiver, ControlConnector {
  private static final Log LOG = Log.named("io.weft");
  private static final int HANDSHAKES_PER_TICKET = 1024;
  private static final int HANDSHAKES_IN_RESERVE = 256;
  private static final int TICKS_PER_PROBE = 2;

  private final NodeParts parts;
  private final BootstrapChannel bootstrap;

  private final ControlLoop loop = new ControlLoop(this::tick);

  /** The handshakes that peers have begun, and that have not ended. */
  private final FairShare unfinished = new FairShare(HANDSHAKES_PER_TICKET, HANDSHAKES_IN_RESERVE);

  // Changed under this.
  private final Map<NodeName, PeerSession> peers = new ConcurrentHashMap<>();
  private final Map<NodeName, ControlHandshake> opening = new ConcurrentHashMap<>();
  private final Map<String, ControlHandshake> handshakes = new ConcurrentHashMap<>();
  private boolean closed;

  /** For the loop's thread: how long each handshake has been under way. */
  private Map<ControlHandshake, Integer> ages = Map.of();

  public ControlChannelPool(NodeParts parts, BootstrapChannel bootstrap) {
    this.parts = parts;
    this.bootstrap = bootstrap;
  }

  /**
   * Returns the session with the holder of that name, opening a control channel if there is none.
   */
  public PeerSession sessionWith(NodeName name, Deadline deadline) throws IOException {
    return sessionWith(name, null, deadline);
  }

  /** Returns the session with the holder of that name, if it has a control channel now. */
  public Optional<PeerSession> connected(NodeName name) {
    return Optional.ofNullable(peers.get(name)).filter(session -> session.control.connected());
  }

  @Override
  public PeerProcess connect(NodeName name, @Nullable PeerChannel unwanted, Deadline deadline)
      throws IOException {
    return sessionWith(name, unwanted, deadline).peer;
  }

  private PeerSession sessionWith(NodeName name, @Nullable PeerChannel unwanted, Deadline deadline)
      throws IOException {
    Backoff backoff = new Backoff(Duration.ofMillis(500));
    while (true) {
      PeerSession session = peers.get(name);
      if (session != null && session.control.connectedWithout(unwanted)) {
        return session;
      }
      ControlHandshake handshake = startHandshake(name, unwanted);
      if (handshake == null) {
        continue;
      }
      if (!Futures.await(handshake.outcome, deadline)) {
        throw handshake.timeoutError();
      }
      IOException failure = handshake.outcome.join().orElse(null);
      // A handshake has a timeout of its own, and this caller's may be longer.
      boolean again = SetupException.is(failure, Kind.CHANNEL_LOST) || handshake.deadline.expired();
      if (failure != null && ((handshake.caller && !again) || deadline.expired())) {
        throw failure;
      }
      if (failure != null) {
        backoff.pause(deadline);
      }
    }
  }

  /** Returns the handshake to wait for, or null if there is a channel by now. */
  private synchronized @Nullable ControlHandshake startHandshake(
      NodeName name, @Nullable PeerChannel unwanted) throws SetupException {
    if (closed) {
      throw SetupException.nodeClosed();
    }
    PeerSession session = peers.get(name);
    if (session != null && session.control.connectedWithout(unwanted)) {
      return null;
    }
    if (name.equals(parts.local().name())) {
      peers.put(name, PeerSession.self(parts, this));
      loop.start();
      return null;
    }
    ControlHandshake handshake = opening.get(name);
    if (handshake == null) {
      handshake =
          new ControlHandshake(parts, bootstrap, this, name, LocalNode.RANDOM.nextLong(), true);
      register(handshake);
      Threads.startVirtual("weft-handshake", handshake::call);
    }
    return handshake;
  }

  private void register(ControlHandshake handshake) {
    opening.put(handshake.peer, handshake);
    handshakes.put(key(handshake.peer, handshake.id), handshake);
    loop.start();
  }

  @Override
  public void routed(BootstrapMessage.Routed message) {
    NodeName from = message.from();
    HandshakeMessage envelope;
    try {
      envelope = HandshakeMessage.decode(message.payload()).orElse(null);
    } catch (ProtocolException e) {
      LOG.debug("a bad message from " + from, e);
      return;
    }
    if (envelope == null) {
      return;
    }
    ControlHandshake.Arrival arrival =
        new ControlHandshake.Arrival(envelope, message.fromAddress());
    ControlHandshake known = handshakes.get(key(from, envelope.handshakeId()));
    if (known != null) {
      known.receive(arrival);
    } else if (envelope.kind() == HandshakeMessage.Kind.HELLO) {
      answer(from, arrival);
    } else if (envelope.kind() == HandshakeMessage.Kind.PROBE) {
      reply(
          from,
          HandshakeMessage.ofText(
              HandshakeMessage.Kind.RETRY, envelope.handshakeId(), "it has restarted"));
    }
  }

  private void answer(NodeName from, ControlHandshake.Arrival hello) {
    long id = hello.message().handshakeId();
    if (ownCallWins(from)) {
      // The peer may have been cut off from its rendezvous when this node's hello went.
      Optional.ofNullable(opening.get(from)).ifPresent(ControlHandshake::repeatHello);
      // Before the key exchange, which would delay every other handshake for nothing.
      reply(from, HandshakeMessage.refusal(id, simultaneousOpen()));
      return;
    }
    ControlHandshake incoming = new ControlHandshake(parts, bootstrap, this, from, id, false);
    try {
      parts.services().checkPeerAndService(new StackRequest(from, null));
      HandshakeMessage welcome = incoming.answer(hello);
      Optional<ControlHandshake> replaced = admitIncoming(incoming);
      replaced.ifPresent(old -> old.fail(simultaneousOpen()));
      incoming.post(welcome);
    } catch (SetupException e) {
      parts.audit().untrusted(from, e);
      incoming.fail(e);
      reply(from, HandshakeMessage.refusal(id, e));
    }
  }

  private synchronized Optional<ControlHandshake> admitIncoming(ControlHandshake incoming)
      throws SetupException {
    ControlHandshake other = opening.get(incoming.peer);
    if (closed) {
      throw SetupException.nodeClosed();
    }
    if (ownCallWins(incoming.peer)) {
      throw simultaneousOpen();
    }
    String ticket = incoming.peerTicket();
    if (!unfinished.tryTake(ticket, 1)) {
      throw new SetupException(
          Kind.CHANNEL_LOST, "it is opening too many control channels for ticket " + ticket);
    }
    Futures.whenDone(incoming.outcome, () -> unfinished.release(ticket, 1));
    register(incoming);
    return Optional.ofNullable(other);
  }

  private boolean ownCallWins(NodeName peer) {
    ControlHandshake own = opening.get(peer);
    return own != null && own.caller && parts.local().name().compareTo(peer) < 0;
  }

  private static String key(NodeName peer, long id) {
    return peer + " " + id;
  }

  private static SetupException simultaneousOpen() {
    return new SetupException(Kind.CHANNEL_LOST, "both ends called at once");
  }

  /** Sends a reply and ignores a failure, which the peer's timeout covers. */
  void reply(NodeName to, HandshakeMessage envelope) {
    try {
      bootstrap.route(to, envelope.encode());
    } catch (SetupException rendezvousAway) {
      // The bootstrap channel reports its own loss.
    }
  }

  @Override
  public void undeliverable(BootstrapMessage.Undeliverable undeliverable) {
    NodeName to = undeliverable.to();
    SetupException reason =
        undeliverable.absent()
            ? new SetupException(
                Kind.NO_NODE, undeliverable.reason() + " (\"weft nodes\" lists those that are)")
            : new SetupException(Kind.DENIED, undeliverable.reason());
    Optional.ofNullable(peers.get(to))
        .ifPresent(session -> session.control.recordDeparture(undeliverable.departed()));
    Optional.ofNullable(opening.get(to)).ifPresent(handshake -> handshake.fail(reason));
  }

  @Override
  public void lost(SetupException reason) {
    opening.values().forEach(handshake -> handshake.fail(reason));
  }

  public List<PeerSession> peers() {
    return List.copyOf(peers.values());
  }

  /**
   * Returns the session with that process, which keeps its connections across control channels.
   *
   * @throws SetupException if this node is still connected to another owner's process of that name.
   *     A server that has lost its state can give the name away.
   */
  synchronized PeerSession sessionFor(PeerProcess process) throws SetupException {
    PeerSession known = peers.get(process.name);
    if (known != null && known.peer.update(process)) {
      return known;
    }
    if (known != null
        && known.control.connected()
        && known.peer.credentials.whyEnded().isEmpty()
        && !known.peer.credential().owner().equals(process.credential().owner())) {
      throw new SetupException(
          Kind.DENIED,
          "%s is still connected to a %s of another owner; stop that one or choose another name"
              .formatted(parts.local().name(), process.name));
    }
    return new PeerSession(parts, this, process);
  }

  /** Makes a negotiated link the control channel to its peer, in place of any other. */
  ControlChannel install(
      PeerSession session, ControlHandshake origin, BlockingLink link, Assembly assembly) {
    ControlChannel channel =
        new ControlChannel(parts.local(), session, origin, loop, link, assembly);
    Optional<PeerChannel> replaced;
    synchronized (this) {
      replaced =
          Optional.ofNullable(peers.put(origin.peer, session)).map(old -> old.control.current());
      session.peer.credentials.setOwn(origin.trust);
      session.control.attach(channel);
      opening.remove(origin.peer, origin);
    }
    replaced.ifPresent(old -> old.close("a new one took its place"));
    channel.start();
    return channel;
  }

  /** Forgets a handshake that has failed, or whose channel has ended. */
  synchronized void withdraw(ControlHandshake handshake) {
    opening.remove(handshake.peer, handshake);
    handshakes.remove(key(handshake.peer, handshake.id), handshake);
  }

  @Override
  public synchronized void forget(PeerProcess peer) {
    PeerSession session = peers.get(peer.name);
    if (session != null && session.peer.equals(peer) && !session.control.connected()) {
      peers.remove(peer.name);
    }
  }

  private void tick() {
    Map<ControlHandshake, Integer> older = new HashMap<>();
    for (ControlHandshake handshake : opening.values()) {
      int age = ages.getOrDefault(handshake, 0) + 1;
      older.put(handshake, age);
      // The caller's own thread reports its timeout, with better reasons.
      if (!handshake.caller && handshake.deadline.expired()) {
        handshake.fail(new SocketTimeoutException("the caller did not finish"));
      } else if (age % TICKS_PER_PROBE == 0) {
        Threads.startVirtual("weft-probe", handshake::probe);
      }
    }
    ages = older;
    for (PeerSession session : peers.values()) {
      Optional.ofNullable(session.control.current()).ifPresent(PeerChannel::tick);
    }
    parts.stacks().abortEach(StackNegotiation::whyTicketEnded);
    parts.stacks().tick();
    peers.values().forEach(this::reopenToRenew);
  }

  /** Connections outlive their control channel, and only a new one can carry a renewal to them. */
  private void reopenToRenew(PeerSession session) {
    if (session.peer.credentials.lacksRenewal()
        && !session.control.connected()
        && !bootstrap.isDisconnected()) {
      try {
        startHandshake(session.peer.name, null);
      } catch (SetupException nodeClosed) {
        // Its connections are ending anyway.
      }
    }
  }

  @Override
  public void checkBootstrap() {
    bootstrap.checkAfterPathFailure();
  }

  @Override
  public void awaitBootstrap(Deadline deadline) throws InterruptedIOException {
    bootstrap.awaitRegistration(deadline);
  }

  public void unload(ComponentProvider provider) {
    peers.values().forEach(session -> session.peer.resources.clear(provider::equals));
  }

  /** Opens no more channels. The open ones end with the node's negotiations. */
  public void stopOpening() {
    synchronized (this) {
      closed = true;
    }
    opening.values().forEach(handshake -> handshake.decline(SetupException.nodeClosed()));
  }

  public void close() {
    loop.close();
    peers.values().forEach(session -> session.peer.resources.close());
  }
}
