package io.weft.runtime;

import io.weft.internal.lifecycle.Threads;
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

/** Keeps the conversations with one peer on one kind of channel, and gives each its signals. */
final class Broker {
  /** How many stacks a peer can have half open here. */
  static final int MAX_OPENING = 512;

  private static final Duration TIME_TO_ACCEPT = Duration.ofSeconds(60);

  /** What the stacks of a broker are for. */
  interface Purpose {

    /** Checks a proposal that has passed the site's rules on safety. */
    void admit(StackRequest request, Mount mount, Assembly whole) throws Refusal;

    /** Takes over a stack that the peer has chosen. */
    void accept(Conversation winner) throws Refusal;

    /** Learns that no conversation is left. */
    default void idle() {}
  }

  private final NegotiationContext context;
  private final LocalNode local;
  private final PeerProcess peer;
  private final Conversations all;
  private final Consumer<Conversation> onEnd = this::forget;
  private final Purpose purpose;
  private final Map<Long, Conversation> initiated = new ConcurrentHashMap<>();
  private final Map<Long, Conversation> accepted = new ConcurrentHashMap<>();
  private final Set<Conversation> acceptedOpening = ConcurrentHashMap.newKeySet();

  /** A peer mostly proposes the same again, and parsing would be a large part of a warm connect. */
  private volatile @Nullable Assembly lastProposed;

  Broker(NegotiationContext context, Conversations all, Purpose purpose) {
    this.context = context;
    this.local = context.local();
    this.peer = context.peer();
    this.all = all;
    this.purpose = purpose;
  }

  /** Returns a live conversation that the peer has started. */
  Optional<Conversation> accepted(long id) {
    return find(id, true);
  }

  /** Starts a conversation, which says nothing until it is opened. */
  Conversation initiate(
      Carrier carrier,
      StackRequest request,
      Mount mount,
      Assembly stack,
      boolean fixed,
      Deadline deadline)
      throws IOException {
    Plan plan = plan(request, mount, stack);
    Conversation conversation =
        new Conversation(
            all.nextId(), true, request, mount, plan, fixed, carrier, deadline, context, onEnd);
    initiated.put(conversation.id, conversation);
    all.add(conversation);
    return conversation;
  }

  /** Resolves a stack that is safe for the request. */
  Plan plan(StackRequest request, Mount mount, Assembly stack) throws IOException {
    Optional<String> unsafe = local.policy().whyUnsafe(request, mount.over(stack));
    if (unsafe.isPresent()) {
      throw new IOException(local.registry().withProblems(unsafe.get()));
    }
    return Plan.of(stack, local.registry());
  }

  /** Acts on a signal. It runs on the channel's reader, so it never waits for the peer. */
  void receive(Carrier carrier, Signal signal) {
    switch (signal) {
      case Signal.Propose propose -> consider(carrier, propose);
      case Signal.Talk talk ->
          find(talk.id(), talk.fromInitiator()).ifPresent(c -> c.deliver(talk));
      case Signal.Ready ready -> find(ready.id(), false).ifPresent(c -> c.peerIsReady(ready));
      case Signal.Commit commit -> find(commit.id(), true).ifPresent(this::handOver);
      case Signal.Abort abort ->
          find(abort.id(), abort.fromInitiator()).ifPresent(c -> c.fail(fromPeer(abort.refusal())));
      case Signal.Stalled stalled -> {
        if (!find(stalled.parent(), false)
            .map(c -> c.branches().complain(stalled.layer(), stalled.path()))
            .orElse(false)) {
          carrier.trySend(new Signal.Forgotten(stalled.parent()));
        }
      }
      case Signal.Forgotten forgotten ->
          accepted(forgotten.id()).ifPresent(c -> c.branches().end("the other end has closed it"));
      case Signal.Closing closing ->
          find(closing.id(), closing.fromInitiator())
              .ifPresentOrElse(
                  c -> c.delivery().ifPresent(d -> d.acknowledger().peerIsClosing(closing.bytes())),
                  () -> carrier.trySend(Acknowledger.forUnknown(closing)));
      case Signal.Ack ack ->
          find(ack.id(), ack.fromInitiator())
              .flatMap(Conversation::delivery)
              .ifPresent(d -> d.acknowledged(ack));
      case Signal.Ping _ -> carrier.trySend(new Signal.Pong());
      case Signal.Pong _, Signal.Moved _, Signal.OfTickets _ -> {}
    }
  }

  private Optional<Conversation> find(long id, boolean peerInitiated) {
    return Optional.ofNullable((peerInitiated ? accepted : initiated).get(id));
  }

  private Refusal fromPeer(Refusal refusal) {
    return new Refusal(
        refusal.kind, peer.name + " says: " + refusal.reason(), refusal.alternatives);
  }

  private void consider(Carrier carrier, Signal.Propose propose) {
    Conversation conversation;
    try {
      conversation = admit(carrier, propose);
    } catch (IOException | IllegalArgumentException e) {
      Refusal why = Refusal.of(e);
      context.audit().refused(peer, propose, why);
      Refusal.Kind kind = why.spareOthers() ? Refusal.Kind.DECLINED : why.kind;
      carrier.trySend(
          new Signal.Abort(propose.id(), false, new Refusal(kind, why.reason(), why.alternatives)));
      return;
    }
    if (propose.first() != null) {
      conversation.deliver(propose.first());
    }
    if (conversation.prompt()) {
      open(conversation);
    } else {
      Threads.startVirtual("weft-accept", () -> open(conversation));
    }
  }

  private Conversation admit(Carrier carrier, Signal.Propose propose) throws IOException {
    if (acceptedOpening.size() >= MAX_OPENING) {
      throw new Refusal(
          Refusal.Kind.DENIED, "more than " + MAX_OPENING + " connections are being opened");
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
    Mount mount = Mount.proposed(propose, assembly);
    purpose.admit(request, mount, assembly);
    checkInstalled(assembly);
    Plan plan = plan(request, mount, mount.within(assembly).orElseThrow());
    Optional<String> plain = local.whyPlainRefused(request, assembly);
    if (plain.isPresent()) {
      throw new Refusal(Refusal.Kind.ASSEMBLY, plain.get(), local.policy().candidates(request));
    }
    plan.checkWireVersions(propose.wireVersions());
    boolean fixed = propose.service() != null && local.onlyAssembly().isPresent();
    Conversation conversation =
        new Conversation(
            propose.id(),
            false,
            request,
            mount,
            plan,
            fixed,
            carrier,
            Deadline.after(TIME_TO_ACCEPT),
            context,
            onEnd);
    accepted.put(conversation.id, conversation);
    acceptedOpening.add(conversation);
    all.add(conversation);
    return conversation;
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

  private static void open(Conversation conversation) {
    try {
      conversation.open();
    } catch (Refusal alreadyTold) {
      // The initiator reports it, and tries its next assembly.
    }
  }

  private void handOver(Conversation winner) {
    try {
      if (acceptedOpening.remove(winner)) {
        purpose.accept(winner);
      }
    } catch (Refusal e) {
      winner.abort(e);
    }
  }

  private void forget(Conversation conversation) {
    (conversation.initiator ? initiated : accepted).remove(conversation.id);
    acceptedOpening.remove(conversation);
    all.remove(conversation);
    if (isIdle()) {
      purpose.idle();
    }
  }

  boolean isIdle() {
    return initiated.isEmpty() && accepted.isEmpty();
  }

  /** Returns the stacks that are being negotiated on {@code carrier}. */
  List<Conversation> opening(Carrier carrier) {
    return Stream.concat(initiated.values().stream(), acceptedOpening.stream())
        .filter(c -> c.carrier.equals(carrier) && c.link().isEmpty())
        .toList();
  }
}
