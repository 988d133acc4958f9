package io.weft.runtime;

import static java.util.Objects.requireNonNull;

import io.weft.Node;
import io.weft.NodeName;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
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
 * The making of one control channel: a {@link Handshake} through the rendezvous, and then the usual
 * negotiation, sealed under its keys.
 */
final class Introduction implements Carrier, Broker.Purpose, ControlChannel.Origin {
  private static final Duration TIME_LIMIT = Duration.ofSeconds(30);

  /** What the handshake yields. */
  private record Agreed(Remote remote, SessionKeys keys, Broker broker, Set<String> assemblies) {}

  final NodeName peer;
  final long session;
  final boolean caller;

  /** Shows the ticket of the greeting, even if that is replaced meanwhile. */
  final Trust trust;

  /** Completes with the reason for failing, or with nothing once the channel is open. */
  final CompletableFuture<Optional<IOException>> outcome = new CompletableFuture<>();

  final Deadline deadline = Deadline.after(TIME_LIMIT);

  private final NodeParts node;
  private final BootstrapChannel bootstrap;
  private final ControlChannels channels;
  private final StackRequest request;
  private final NetworkPosition position;
  private final Mailbox<Arrival> welcome = new Mailbox<>();
  private volatile @Nullable Envelope hello;
  private volatile @Nullable Agreed agreed;
  private volatile @Nullable ControlChannel channel;

  /** An envelope, and the address from which the rendezvous got it. */
  record Arrival(Envelope envelope, InetAddress from) {}

  Introduction(
      NodeParts node,
      BootstrapChannel bootstrap,
      ControlChannels channels,
      NodeName peer,
      long session,
      boolean caller) {
    this.node = node;
    this.bootstrap = bootstrap;
    this.channels = channels;
    this.peer = peer;
    this.session = session;
    this.caller = caller;
    this.trust = node.local().trust();
    this.request = new StackRequest(peer, null);
    RendezvousDialler dialler = node.hosts().dialler();
    this.position =
        NetworkPosition.of(
            dialler.observedAddress(), dialler.gateway().isPresent(), node.local().interfaces());
  }

  /** Plays the caller's part to the end, on a thread of the runtime. */
  void call() {
    try {
      Agreed result = shakeHands();
      PathSelector.Taker<ControlChannel> taker = (leader, _, _) -> adopt(leader);
      node.selector()
          .select(
              Errand.of(
                  node.local(),
                  result.remote().peer(),
                  result.broker(),
                  this,
                  null,
                  Optional.empty(),
                  deadline),
              taker,
              taker);
    } catch (GeneralSecurityException | ProtocolException e) {
      decline(distrust(e));
    } catch (IOException e) {
      decline(e);
    } catch (RuntimeException e) {
      decline(new IOException(e.toString(), e));
    }
  }

  /** Between sites all drivers will race, and their bundles can start while greetings travel. */
  private void loadComponentsMeanwhile() {
    LocalNode local = node.local();
    if (!peer.site().equals(local.name().site())) {
      Threads.startVirtual("weft-load", this::loadComponents);
    }
  }

  private void loadComponents() {
    LocalNode local = node.local();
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

  private Agreed shakeHands() throws IOException, GeneralSecurityException {
    Handshake handshake = new Handshake(node.local(), trust, peer, session);
    Envelope mine = handshake.greet(null, node.local().policy().candidates(request), position);
    hello = mine;
    post(mine);
    loadComponentsMeanwhile();
    Arrival answer = welcome.take(deadline);
    if (answer == null) {
      throw tardiness();
    }
    Handshake.Greeting theirs = handshake.verify(mine, answer.envelope());
    return agree(theirs, handshake.agree(theirs, mine, answer.envelope(), true), answer.from());
  }

  /** Checks a hello, and returns the welcome to send if this introduction is to go ahead. */
  Envelope answer(Arrival arrival) throws Refusal {
    try {
      Handshake handshake = new Handshake(node.local(), trust, peer, session);
      Envelope theirHello = arrival.envelope();
      Handshake.Greeting theirs = handshake.verify(null, theirHello);
      loadComponentsMeanwhile();
      Envelope mine =
          handshake.greet(theirHello, node.local().policy().candidates(request), position);
      agree(theirs, handshake.agree(theirs, theirHello, mine, false), arrival.from());
      return mine;
    } catch (GeneralSecurityException | ProtocolException e) {
      throw distrust(e);
    }
  }

  private Agreed agree(Handshake.Greeting theirs, SessionKeys keys, InetAddress from)
      throws Refusal {
    LocalNode local = node.local();
    boolean sameSite = peer.site().equals(local.name().site());
    Whereabouts where =
        new Whereabouts(
            theirs.sameNetworkStack(),
            sameSite,
            position.observed(),
            from,
            new NatDetector(theirs.sameNetworkStack(), position, theirs.position()));
    PeerProcess process =
        new PeerProcess(
            local,
            peer,
            theirs.incarnation(),
            new Standing(local, peer, trust, theirs.credential(), theirs.heritage()),
            theirs.gateways(),
            where);
    Remote remote = channels.remoteFor(process);
    Set<String> assemblies = new HashSet<>(theirs.assemblies());
    local.policy().candidates(request).forEach(assembly -> assemblies.add(assembly.toString()));
    Agreed result =
        new Agreed(
            remote,
            keys,
            node.newNegotiator(remote.peer(), new NegotiationContext.Control(trust), this),
            assemblies);
    agreed = result;
    return result;
  }

  /** Returns the ID of the peer's issued ticket, once its greeting has been verified. */
  String peerTicket() {
    return requireNonNull(agreed).remote().peer().credential().originId();
  }

  /** Says how far it got in the time that it had. */
  SocketTimeoutException tardiness() {
    return new SocketTimeoutException(
        agreed == null
            ? "it is registered and does not answer; its process may be stopped"
            : "no control channel was opened in time");
  }

  private Refusal distrust(Exception cause) {
    return new Refusal(
        Refusal.Kind.DENIED,
        node.local().name() + " cannot trust " + peer + ": " + Text.printable(Text.reason(cause)));
  }

  /** Acts on any envelope of this session but a hello, on the bootstrap channel's thread. */
  void receive(Arrival arrival) {
    Envelope envelope = arrival.envelope();
    Agreed current = agreed;
    switch (envelope.kind()) {
      case WELCOME -> {
        if (caller && current == null && welcome.size() == 0) {
          welcome.offer(arrival);
        }
      }
      case SEALED -> {
        if (current != null) {
          unseal(current, envelope);
        }
      }
      case DECLINE -> fail(new Refusal(Refusal.Kind.DENIED, envelope.text()));
      case RETRY -> {
        fail(new Refusal(Refusal.Kind.CHANNEL_LOST, envelope.text()));
        Optional.ofNullable(channel)
            .ifPresent(open -> open.closeIfStalled("another process has taken the name"));
      }
      case PROBE -> channels.reply(peer, Envelope.saying(Envelope.Kind.ALIVE, session, ""));
      case ALIVE -> Optional.ofNullable(channel).ifPresent(ControlChannel::peerAnsweredElsewhere);
      case HELLO -> {}
    }
  }

  private void unseal(Agreed current, Envelope envelope) {
    try {
      current.broker().receive(this, Signal.decode(current.keys().unseal(envelope.body())));
    } catch (GeneralSecurityException | ProtocolException e) {
      decline(distrust(new GeneralSecurityException("a message was altered or lost on the way")));
    }
  }

  @Override
  public void probe() {
    bootstrap.check(); // What silenced the peer may have cut this node off too.
    Envelope unanswered = agreed == null ? hello : null;
    if (unanswered != null || agreed != null) {
      try {
        post(unanswered != null ? unanswered : Envelope.saying(Envelope.Kind.PROBE, session, ""));
      } catch (Refusal e) {
        fail(e);
      }
    }
  }

  /** Sends nothing once this has failed, so that a withdrawn hello cannot follow its successor. */
  synchronized void post(Envelope envelope) throws Refusal {
    if (outcome.getNow(Optional.empty()).isPresent()) {
      throw new Refusal(Refusal.Kind.CHANNEL_LOST, "the introduction has ended");
    }
    bootstrap.route(peer, envelope.encode());
  }

  /** Fails, and tells the peer. */
  void decline(IOException reason) {
    if (fail(reason)) {
      channels.reply(peer, Envelope.refusing(session, reason));
    }
  }

  /** Ends the introduction, unless it has ended or succeeded. Returns whether this call did it. */
  boolean fail(IOException reason) {
    synchronized (this) {
      if (outcome.isDone()) {
        return false;
      }
      channels.withdraw(this);
      outcome.complete(Optional.of(reason));
    }
    Refusal ended = new Refusal(Refusal.Kind.CHANNEL_LOST, Text.reason(reason));
    welcome.close(() -> ended);
    Agreed current = agreed;
    if (current != null) {
      current.broker().opening(this).forEach(conversation -> conversation.fail(ended));
      current.remote().idle();
    }
    return true;
  }

  @Override
  public synchronized void send(Signal signal) throws Refusal {
    post(new Envelope(Envelope.Kind.SEALED, session, keys().seal(signal.encode())));
  }

  @Override
  public SessionKeys keys() {
    return requireNonNull(agreed).keys();
  }

  @Override
  public Route route() {
    return new Route(node.hosts().dialler().stack().toString());
  }

  @Override
  public void channelClosed() {
    channels.withdraw(this);
  }

  @Override
  public void admit(StackRequest proposed, Mount mount, Assembly assembly) throws Refusal {
    if (caller
        || mount.isBranch()
        || outcome.getNow(Optional.empty()).isPresent()
        || proposed.service() != null
        || !requireNonNull(agreed).assemblies().contains(assembly.toString())) {
      throw new Refusal(Refusal.Kind.ASSEMBLY, "the key agreement did not cover that proposal");
    }
    Admission.checkListed(node.local().policy(), proposed, assembly);
  }

  @Override
  public void accept(Conversation winner) throws Refusal {
    adopt(winner);
  }

  /** Makes the channel of the first stack that leads, and moves it to each better one. */
  private ControlChannel adopt(Conversation leader) throws Refusal {
    BlockingLink link = leader.commit("the control channel to " + peer);
    ControlChannel open = channel;
    if (open != null) {
      open.moveTo(link, leader.plan.assembly());
      return open;
    }
    open = channels.install(requireNonNull(agreed).remote(), this, link, leader.plan.assembly());
    channel = open;
    if (!outcome.complete(Optional.empty()) && outcome.join().isPresent()) {
      link.close();
    }
    return open;
  }
}
