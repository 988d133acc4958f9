package io.weft.runtime.control;

import static java.util.Objects.requireNonNull;

import io.weft.Node;
import io.weft.NodeName;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.runtime.bootstrap.BootstrapChannel;
import io.weft.runtime.bootstrap.RendezvousDialer;
import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.connection.ServiceRegistry;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.NegotiationContext;
import io.weft.runtime.negotiate.Negotiator;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRole;
import io.weft.runtime.peer.NatDetector;
import io.weft.runtime.peer.NetworkPosition;
import io.weft.runtime.peer.PeerCredentials;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.select.ConnectRequest;
import io.weft.runtime.select.StackSelector;
import io.weft.runtime.session.NodeParts;
import io.weft.runtime.session.PeerSession;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SessionKeys;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Opens one control channel. It runs a {@link KeyExchange} through the rendezvous, and then
 * negotiates the channel's stack there, with the signals encrypted under the new keys.
 */
final class ControlHandshake implements SignalChannel, Negotiator.Handler {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** What the key exchange yields. */
  private record Agreed(
      PeerSession session, SessionKeys keys, Negotiator negotiator, Set<String> assemblies) {}

  final NodeName peer;
  final long id;
  final boolean caller;

  /** The ticket that the greeting presents, even if the node's ticket is replaced meanwhile. */
  final Trust trust;

  /** Completes with the reason for failing, or with nothing once the channel is open. */
  final CompletableFuture<Optional<IOException>> outcome = new CompletableFuture<>();

  final Deadline deadline = Deadline.after(TIMEOUT);

  private final NodeParts parts;
  private final BootstrapChannel bootstrap;
  private final ControlChannelPool channels;
  private final StackRequest request;
  private final NetworkPosition position;
  private final CloseableQueue<Arrival> welcome = new CloseableQueue<>();
  private volatile @Nullable HandshakeMessage hello;
  private volatile @Nullable Agreed agreed;
  private volatile @Nullable ControlChannel channel;

  /** A handshake message, and the address from which the rendezvous received it. */
  record Arrival(HandshakeMessage message, InetAddress from) {}

  ControlHandshake(
      NodeParts parts,
      BootstrapChannel bootstrap,
      ControlChannelPool channels,
      NodeName peer,
      long id,
      boolean caller) {
    this.parts = parts;
    this.bootstrap = bootstrap;
    this.channels = channels;
    this.peer = peer;
    this.id = id;
    this.caller = caller;
    this.trust = parts.local().trust();
    this.request = new StackRequest(peer, null);
    RendezvousDialer dialer = parts.hosts().dialer();
    this.position =
        NetworkPosition.of(
            dialer.observedAddress(), dialer.gateway().isPresent(), parts.local().interfaces());
  }

  /** Runs the initiator's side of the handshake, on a thread of the runtime. */
  void call() {
    try {
      Negotiator negotiator = exchangeKeys().negotiator();
      StackSelector.LeaderHandler<ControlChannel> handler = (leader, _, _) -> adopt(leader);
      ConnectRequest connect =
          ConnectRequest.of(negotiator, this, null, Optional.empty(), deadline);
      parts.selector().select(connect, handler, handler);
    } catch (GeneralSecurityException | ProtocolException e) {
      decline(untrusted(e));
    } catch (IOException e) {
      decline(e);
    } catch (RuntimeException e) {
      decline(new IOException(e.toString(), e));
    }
  }

  /** Between sites all drivers will race, and their bundles can start while greetings travel. */
  private void loadComponentsMeanwhile() {
    if (!peer.site().equals(parts.local().name().site())) {
      Threads.startVirtual("weft-load", this::loadComponents);
    }
  }

  private void loadComponents() {
    LocalNode local = parts.local();
    try {
      Stream.of(request, new StackRequest(peer, Node.PING_SERVICE))
          .flatMap(use -> local.policy().candidates(use).stream())
          .filter(stack -> !local.policy().lacksGateway(stack, List.of()))
          .filter(stack -> local.policy().whyForbidden(stack.layers()).isEmpty())
          .filter(stack -> !local.registry().needsOneNamespace(stack.driver().component()))
          .flatMap(stack -> stack.layers().stream())
          .forEach(layer -> local.registry().provider(layer.component()));
    } catch (IllegalStateException frameworkStopped) {
      // The node has been closed meanwhile.
    }
  }

  private Agreed exchangeKeys() throws IOException, GeneralSecurityException {
    KeyExchange exchange = new KeyExchange(parts.local(), trust, peer, id);
    HandshakeMessage mine =
        exchange.greet(null, parts.local().policy().candidates(request), position);
    hello = mine;
    post(mine);
    loadComponentsMeanwhile();
    Arrival answer = welcome.take(deadline);
    if (answer == null) {
      throw timeoutError();
    }
    KeyExchange.Greeting theirs = exchange.verify(mine, answer.message());
    return agree(theirs, exchange.agree(theirs, mine, answer.message(), true), answer.from());
  }

  /** Checks a hello, and returns the welcome to send if this handshake is to go ahead. */
  HandshakeMessage answer(Arrival arrival) throws SetupException {
    try {
      KeyExchange exchange = new KeyExchange(parts.local(), trust, peer, id);
      HandshakeMessage theirHello = arrival.message();
      KeyExchange.Greeting theirs = exchange.verify(null, theirHello);
      loadComponentsMeanwhile();
      HandshakeMessage mine =
          exchange.greet(theirHello, parts.local().policy().candidates(request), position);
      agree(theirs, exchange.agree(theirs, theirHello, mine, false), arrival.from());
      return mine;
    } catch (GeneralSecurityException | ProtocolException e) {
      throw untrusted(e);
    }
  }

  private Agreed agree(KeyExchange.Greeting theirs, SessionKeys keys, InetAddress from)
      throws SetupException {
    LocalNode local = parts.local();
    boolean sameSite = peer.site().equals(local.name().site());
    PeerLocation where =
        new PeerLocation(
            theirs.sameNamespace(),
            sameSite,
            position.observed(),
            from,
            new NatDetector(theirs.sameNamespace(), position, theirs.position()));
    PeerProcess process =
        new PeerProcess(
            local,
            peer,
            theirs.incarnation(),
            new PeerCredentials(local, peer, trust, theirs.credential(), theirs.successionProofs()),
            theirs.gateways(),
            where);
    PeerSession session = channels.sessionFor(process);
    Set<String> assemblies = new HashSet<>(theirs.assemblies());
    local.policy().candidates(request).forEach(assembly -> assemblies.add(assembly.toString()));
    Agreed result =
        new Agreed(
            session,
            keys,
            parts.newNegotiator(session.peer, new NegotiationContext.Control(trust), this),
            assemblies);
    agreed = result;
    return result;
  }

  /** Returns the ID of the peer's issued ticket, once its greeting has been verified. */
  String peerTicket() {
    return requireNonNull(agreed).session().peer.credential().originId();
  }

  /** Returns a timeout error that says how far the handshake got. */
  SocketTimeoutException timeoutError() {
    return new SocketTimeoutException(
        agreed == null
            ? "it is registered and does not answer; its process may be stopped"
            : "no control channel was opened in time");
  }

  private SetupException untrusted(Exception cause) {
    return new SetupException(
        Kind.DENIED,
        parts.local().name() + " cannot trust " + peer + ": " + Text.printable(Text.reason(cause)));
  }

  /** Handles any message of this handshake but a hello, on the bootstrap channel's thread. */
  void receive(Arrival arrival) {
    HandshakeMessage message = arrival.message();
    Agreed current = agreed;
    switch (message.kind()) {
      case WELCOME -> {
        if (caller && current == null && welcome.size() == 0) {
          welcome.offer(arrival);
        }
      }
      case SEALED -> {
        if (current != null) {
          unseal(current, message);
        }
      }
      case DECLINE -> fail(new SetupException(Kind.DENIED, message.text()));
      case RETRY -> {
        fail(new SetupException(Kind.CHANNEL_LOST, message.text()));
        Optional.ofNullable(channel)
            .ifPresent(open -> open.closeIfStalled("another process has taken the name"));
      }
      case PROBE -> {
        // An earlier answer could arrive after the caller's commit. The caller would then take this
        // end's silence on the channel, which it does not read yet, for a broken path.
        if (channel != null) {
          channels.reply(peer, HandshakeMessage.ofText(HandshakeMessage.Kind.ALIVE, id, ""));
        }
      }
      case ALIVE -> Optional.ofNullable(channel).ifPresent(ControlChannel::peerAnsweredElsewhere);
      case HELLO -> {}
    }
  }

  private void unseal(Agreed current, HandshakeMessage message) {
    try {
      current.negotiator().receive(this, Signal.decode(current.keys().unseal(message.body())));
    } catch (GeneralSecurityException | ProtocolException e) {
      decline(untrusted(new GeneralSecurityException("a message was altered or lost on the way")));
    }
  }

  /**
   * Asks the peer, through the rendezvous, whether it still knows this handshake or its channel.
   */
  void probe() {
    bootstrap.check(); // What silenced the peer may have cut this node off too.
    if (agreed == null) {
      repeatHello();
    } else {
      postOrFail(HandshakeMessage.ofText(HandshakeMessage.Kind.PROBE, id, ""));
    }
  }

  /** Sends the hello again, if it has gone and has not been answered. */
  void repeatHello() {
    HandshakeMessage sent = hello;
    if (sent != null && agreed == null) {
      postOrFail(sent);
    }
  }

  private void postOrFail(HandshakeMessage message) {
    try {
      post(message);
    } catch (SetupException e) {
      fail(e);
    }
  }

  /** Sends nothing once this has failed, so that a withdrawn hello cannot follow its successor. */
  synchronized void post(HandshakeMessage message) throws SetupException {
    if (outcome.getNow(Optional.empty()).isPresent()) {
      throw new SetupException(Kind.CHANNEL_LOST, "the handshake has ended");
    }
    bootstrap.route(peer, message.encode());
  }

  /** Fails, and tells the peer. */
  void decline(IOException reason) {
    if (fail(reason)) {
      channels.reply(peer, HandshakeMessage.refusal(id, reason));
    }
  }

  /** Ends the handshake, unless it has ended or succeeded. Returns whether this call did it. */
  boolean fail(IOException reason) {
    synchronized (this) {
      if (outcome.isDone()) {
        return false;
      }
      channels.withdraw(this);
      outcome.complete(Optional.of(reason));
    }
    SetupException ended = new SetupException(Kind.CHANNEL_LOST, Text.reason(reason));
    welcome.close(() -> ended);
    Agreed current = agreed;
    if (current != null) {
      current.negotiator().opening(this).forEach(negotiation -> negotiation.fail(ended));
      current.session().idle();
    }
    return true;
  }

  @Override
  public synchronized void send(Signal signal) throws SetupException {
    post(new HandshakeMessage(HandshakeMessage.Kind.SEALED, id, keys().seal(signal.encode())));
  }

  @Override
  public SessionKeys keys() {
    return requireNonNull(agreed).keys();
  }

  @Override
  public CurrentStack currentStack() {
    return new CurrentStack(parts.hosts().dialer().stack().toString());
  }

  void channelClosed() {
    channels.withdraw(this);
  }

  @Override
  public void admit(StackRequest proposed, StackRole role, Assembly assembly)
      throws SetupException {
    if (caller
        || role.isBranch()
        || outcome.getNow(Optional.empty()).isPresent()
        || proposed.service() != null
        || !requireNonNull(agreed).assemblies().contains(assembly.toString())) {
      throw new SetupException(Kind.ASSEMBLY, "the key agreement did not cover that proposal");
    }
    ServiceRegistry.checkListed(parts.local().policy(), proposed, assembly);
  }

  @Override
  public void accept(StackNegotiation winner) throws SetupException {
    adopt(winner);
  }

  /** Creates the channel on the first stack that leads, and moves it to each better one. */
  private ControlChannel adopt(StackNegotiation leader) throws SetupException {
    BlockingLink link = leader.commit("the control channel to " + peer);
    ControlChannel open = channel;
    if (open != null) {
      open.moveTo(link, leader.plan.assembly());
      return open;
    }
    open = channels.install(requireNonNull(agreed).session(), this, link, leader.plan.assembly());
    channel = open;
    if (!outcome.complete(Optional.empty()) && outcome.join().isPresent()) {
      link.close();
    }
    return open;
  }
}
