package io.weft.runtime.negotiate;

import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.delivery.Acknowledger;
import io.weft.runtime.local.ComponentRegistry;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.StackPlan;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds the negotiations with one peer, either for a control channel or for data. It starts
 * outgoing ones, checks incoming proposals, and passes each signal to its negotiation.
 */
public final class Negotiator {
  /** How many stacks a peer can have half open here. */
  static final int MAX_OPENING = 512;

  private static final Duration ACCEPT_TIMEOUT = Duration.ofSeconds(60);

  /** Decides on incoming proposals, and takes over the stacks that the peer commits. */
  public interface Handler {
    /** Throws if the proposed stack may not be opened. */
    void admit(StackRequest request, StackRole role, Assembly whole) throws SetupException;

    /** Takes over a stack that the peer has chosen. */
    void accept(StackNegotiation winner) throws SetupException;

    /** Is called when the last negotiation has ended. */
    default void idle() {}
  }

  public final LocalNode local;
  public final PeerProcess peer;
  private final NegotiationContext context;

  private final StackRegistry stacks;
  private final Consumer<StackNegotiation> onEnd = this::forget;
  private final Handler handler;
  private final Map<Long, StackNegotiation> initiated = new ConcurrentHashMap<>();
  private final Map<Long, StackNegotiation> accepted = new ConcurrentHashMap<>();
  private final Set<StackNegotiation> acceptedOpening = ConcurrentHashMap.newKeySet();

  /** A peer mostly proposes the same again, and parsing would be a large part of a warm connect. */
  private volatile @Nullable Assembly lastProposed;

  public Negotiator(NegotiationContext context, StackRegistry stacks, Handler handler) {
    this.context = context;
    this.local = context.local();
    this.peer = context.peer();
    this.stacks = stacks;
    this.handler = handler;
  }

  /** Returns a live negotiation that the peer has started. */
  public Optional<StackNegotiation> accepted(long id) {
    return find(id, true);
  }

  /** Creates an outgoing negotiation, which sends nothing until it is opened. */
  public StackNegotiation initiate(
      SignalChannel channel,
      StackRequest request,
      StackRole role,
      Assembly stack,
      boolean fixed,
      Deadline deadline)
      throws IOException {
    return initiate(channel, request, role, plan(request, role, stack), fixed, deadline);
  }

  /** Creates a connection's negotiation on a shared link, with the plan of an earlier one. */
  public StackNegotiation initiateInBand(
      SharedLink sharedLink, StackRequest request, StackPlan plan, Deadline deadline) {
    boolean fixed = sharedLink.negotiation.fixed;
    return initiate(sharedLink.channel(), request, StackRole.Whole.INSTANCE, plan, fixed, deadline);
  }

  private StackNegotiation initiate(
      SignalChannel channel,
      StackRequest request,
      StackRole role,
      StackPlan plan,
      boolean fixed,
      Deadline deadline) {
    StackNegotiation negotiation =
        new StackNegotiation(
            stacks.nextId(), true, request, role, plan, fixed, channel, deadline, context, onEnd);
    initiated.put(negotiation.id, negotiation);
    stacks.add(negotiation);
    return negotiation;
  }

  /** Resolves a stack that is safe for the request. */
  public StackPlan plan(StackRequest request, StackRole role, Assembly stack) throws IOException {
    Optional<String> unsafe = local.policy().whyUnsafe(request, role.over(stack));
    if (unsafe.isPresent()) {
      throw new IOException(local.registry().withProblems(unsafe.get()));
    }
    return StackPlan.of(stack, local.registry());
  }

  /** Acts on a signal. It runs on the channel's reader, so it never waits for the peer. */
  public void receive(SignalChannel channel, Signal signal) {
    switch (signal) {
      case Signal.Propose propose -> onProposal(channel, propose);
      case Signal.LayerMessage message ->
          find(message.id(), message.fromInitiator()).ifPresent(c -> c.deliver(message));
      case Signal.Ready ready -> find(ready.id(), false).ifPresent(c -> c.peerIsReady(ready));
      case Signal.Commit commit ->
          find(commit.id(), true).ifPresent(c -> onCommit(c, commit.sourcePort()));
      case Signal.Abort abort ->
          find(abort.id(), abort.fromInitiator()).ifPresent(c -> c.fail(fromPeer(abort.reason())));
      case Signal.Stalled stalled -> {
        if (!find(stalled.parent(), false)
            .map(c -> c.paths.peerReportedStall(stalled.layerId(), stalled.path()))
            .orElse(false)) {
          channel.trySend(new Signal.UnknownStack(stalled.parent()));
        }
      }
      case Signal.UnknownStack forgotten ->
          accepted(forgotten.id()).ifPresent(c -> c.paths.end("the other end has closed it"));
      case Signal.Closing closing ->
          find(closing.id(), closing.fromInitiator())
              .ifPresentOrElse(
                  c -> c.delivery().ifPresent(d -> d.acknowledger.peerIsClosing(closing.bytes())),
                  () -> channel.trySend(Acknowledger.forUnknown(closing)));
      case Signal.Ack ack ->
          find(ack.id(), ack.fromInitiator())
              .flatMap(StackNegotiation::delivery)
              .ifPresent(d -> d.acknowledged(ack));
      case Signal.Ping _ -> channel.trySend(new Signal.Pong());
      case Signal.Pong _, Signal.Moved _, Signal.TicketSignal _, Signal.ServiceSignal _ -> {}
    }
  }

  /** Acts on a signal that came on a shared link, on the thread that reads that. */
  void receiveInBand(SharedLinkChannel channel, Signal signal) {
    switch (signal) {
      case Signal.Abort abort ->
          find(abort.id(), abort.fromInitiator())
              .ifPresent(c -> c.peerAbortedInBand(fromPeer(abort.reason())));
      case Signal.Propose _, Signal.Ready _, Signal.Ack _, Signal.Closing _ ->
          receive(channel, signal);
      default -> {}
    }
  }

  private Optional<StackNegotiation> find(long id, boolean peerInitiated) {
    return Optional.ofNullable((peerInitiated ? accepted : initiated).get(id));
  }

  private SetupException fromPeer(SetupException refusal) {
    return new SetupException(
        refusal.kind,
        peer.name + " says: " + refusal.reason(),
        refusal.alternatives,
        refusal.offered);
  }

  private void onProposal(SignalChannel channel, Signal.Propose propose) {
    StackNegotiation negotiation;
    try {
      negotiation = admit(channel, propose);
    } catch (IOException | IllegalArgumentException e) {
      SetupException why = SetupException.of(e);
      context.audit().refused(peer, propose, why);
      Kind kind = why.concernsOneAssembly() ? Kind.DECLINED : why.kind;
      channel.trySend(
          new Signal.Abort(
              propose.id(),
              false,
              new SetupException(kind, why.reason(), why.alternatives, why.offered)));
      return;
    }
    if (propose.first() != null) {
      negotiation.deliver(propose.first());
    }
    if (negotiation.isPrompt()) {
      open(negotiation);
    } else {
      Threads.startVirtual("weft-accept", () -> open(negotiation));
    }
    if (channel instanceof SharedLinkChannel) {
      onCommit(negotiation, propose.sourcePort());
    }
  }

  private StackNegotiation admit(SignalChannel channel, Signal.Propose propose) throws IOException {
    if (acceptedOpening.size() >= MAX_OPENING) {
      throw new SetupException(
          Kind.DENIED, "more than " + MAX_OPENING + " connections are being opened");
    }
    if (accepted.containsKey(propose.id())) {
      throw new ProtocolException("the number of the proposal is in use");
    }
    peer.checkTickets();
    StackRequest request = peer.request(propose.service());
    Assembly assembly = lastProposed;
    if (assembly == null || !assembly.toString().equals(propose.assembly())) {
      assembly = Assembly.parse(propose.assembly());
      lastProposed = assembly;
    }
    StackRole role = StackRole.proposed(propose, assembly);
    handler.admit(request, role, assembly);
    checkInstalled(assembly);
    StackPlan plan = plan(request, role, role.within(assembly).orElseThrow());
    Optional<String> plain = local.whyPlainRefused(request, assembly);
    if (plain.isPresent()) {
      throw new SetupException(Kind.ASSEMBLY, plain.get(), local.policy().candidates(request));
    }
    plan.checkWireVersions(propose.wireVersions());
    if (channel instanceof SharedLinkChannel inBand
        && (inBand.sharedLink.negotiation.initiator || role.isBranch() || !plan.opensInBand())) {
      throw new ProtocolException("that stack cannot be proposed on this shared link");
    }
    boolean fixed = propose.service() != null && local.onlyAssembly().isPresent();
    StackNegotiation negotiation =
        new StackNegotiation(
            propose.id(),
            false,
            request,
            role,
            plan,
            fixed,
            channel,
            Deadline.after(ACCEPT_TIMEOUT),
            context,
            onEnd);
    accepted.put(negotiation.id, negotiation);
    acceptedOpening.add(negotiation);
    stacks.add(negotiation);
    return negotiation;
  }

  /** The peer has every component that it proposes, so an unknown one is no typing mistake. */
  private void checkInstalled(Assembly proposed) throws IOException {
    ComponentRegistry registry = local.registry();
    for (Assembly.Layer layer : proposed.layers()) {
      String name = layer.component();
      if (registry.provider(name).isEmpty() && !registry.names().contains(name)) {
        throw new IOException(
            registry.withProblems("it lacks the component " + name + "; install it there too"));
      }
    }
  }

  private static void open(StackNegotiation negotiation) {
    try {
      negotiation.open();
    } catch (SetupException alreadySent) {
      // The initiator reports it, and tries its next assembly.
    }
  }

  private void onCommit(StackNegotiation winner, int sourcePort) {
    try {
      if (acceptedOpening.remove(winner)) {
        winner.setSourcePort(sourcePort);
        handler.accept(winner);
      }
    } catch (SetupException e) {
      winner.abort(e);
    }
  }

  private void forget(StackNegotiation negotiation) {
    (negotiation.initiator ? initiated : accepted).remove(negotiation.id);
    acceptedOpening.remove(negotiation);
    stacks.remove(negotiation);
    if (isIdle()) {
      handler.idle();
    }
  }

  /** Has every stream that can move to another path look for one. */
  public void suspectPaths() {
    initiated.values().forEach(negotiation -> negotiation.paths.suspect());
    accepted.values().forEach(negotiation -> negotiation.paths.suspect());
  }

  public boolean isIdle() {
    return initiated.isEmpty() && accepted.isEmpty();
  }

  /** Returns the stacks that are being negotiated on {@code channel}. */
  public List<StackNegotiation> opening(SignalChannel channel) {
    return Stream.concat(initiated.values().stream(), acceptedOpening.stream())
        .filter(c -> c.isOpeningOn(channel))
        .toList();
  }
}
