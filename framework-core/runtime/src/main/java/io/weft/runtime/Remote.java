package io.weft.runtime;

import io.weft.Attempt;
import io.weft.Explanation;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The data connections with one process, which outlive any one control channel to it. */
final class Remote implements Broker.Purpose {
  private static final Duration TIME_TO_REOPEN = Duration.ofSeconds(30);

  /** Each race has several stacks half open, and the peer allows {@link Broker#MAX_OPENING}. */
  private static final int MAX_RACES = 64;

  final PeerProcess peer;
  final Broker broker;
  final Trunks trunks;
  final Lifeline lifeline;

  private final NodeParts node;
  private final ControlChannels channels;
  private final Admission admission;
  private final Semaphore races = new Semaphore(MAX_RACES);
  private final AtomicReference<@Nullable Carrier> carrier = new AtomicReference<>();

  Remote(NodeParts node, ControlChannels channels, Admission admission, PeerProcess peer) {
    this.node = node;
    this.channels = channels;
    this.admission = admission;
    this.peer = peer;
    this.broker = new Broker(node, peer, this);
    this.trunks = new Trunks(broker);
    this.lifeline = new Lifeline(this, channels);
  }

  /** Returns the node as its own peer, to which a signal is a method call. */
  static Remote self(NodeParts node, ControlChannels channels, Admission admission) {
    LocalNode local = node.local();
    PeerProcess process =
        new PeerProcess(
            local.name(),
            local.incarnation(),
            new Standing(
                local, local.name(), local.trust(), local.ticket().credential(), List.of()),
            local.site().gateways(),
            Whereabouts.self(),
            local.interfaces());
    Remote remote = new Remote(node, channels, admission, process);
    remote.attach(new Monologue(remote.broker, SessionKeys.forSelf()));
    return remote;
  }

  private record Monologue(Broker broker, SessionKeys keys) implements Carrier {
    @Override
    public void send(Signal signal) {
      broker.receive(this, signal);
    }

    @Override
    public Route route() {
      return new Route("self");
    }
  }

  DataConnection connect(String service, Optional<Assembly> only, Deadline deadline)
      throws IOException {
    try {
      if (!races.tryAcquire(deadline.remainingNanos(), TimeUnit.NANOSECONDS)) {
        throw new SocketTimeoutException("it waited too long behind other connections");
      }
    } catch (InterruptedException e) {
      throw Background.interrupted();
    }
    try {
      return selector()
          .select(errand(service, only, deadline), DataConnection::new, Remote::tooLate);
    } catch (Refusal e) {
      if (e.kind == Refusal.Kind.UNSHARED) {
        trunks.keepApart(service);
      }
      throw e;
    } finally {
      races.release();
    }
  }

  PathSelector selector() {
    return node.selector();
  }

  /** A connection keeps its top layers, so a better one is only remembered for the next. */
  private static Refusal tooLate(Conversation better, List<Attempt> losers, Outlook outlook) {
    return better.abort(new Refusal(Refusal.Kind.ASSEMBLY, "another was quicker"));
  }

  Explanation explain(String service, Optional<Assembly> only, Deadline deadline)
      throws IOException {
    return Survey.run(errand(service, only, deadline));
  }

  private Errand errand(String service, Optional<Assembly> only, Deadline deadline) throws Refusal {
    peer.standing.check();
    Carrier current = carrier.get();
    if (current == null) {
      throw new Refusal(Refusal.Kind.CHANNEL_LOST, "the control channel was lost");
    }
    return Errand.of(broker, current, peer.request(service), only, deadline);
  }

  boolean connected() {
    Carrier current = carrier.get();
    return current instanceof ControlChannel channel ? channel.isOpen() : current != null;
  }

  /** Sends a signal if there is a control channel now. It opens none, and so never waits. */
  void tellIfConnected(Signal signal) {
    Carrier current = carrier.get();
    if (current != null) {
      Broker.tell(current, signal);
    }
  }

  boolean connectedWithout(@Nullable ControlChannel unwanted) {
    return connected() && (unwanted == null || !unwanted.equals(carrier.get()));
  }

  /** Keeps time. A node that is its own peer has nobody to tell of a new ticket. */
  void tick() {
    if (carrier.get() instanceof Monologue) {
      peer.standing.renewSelf();
    }
    channel().ifPresent(ControlChannel::tick);
  }

  Optional<ControlChannel> channel() {
    return carrier.get() instanceof ControlChannel channel
        ? Optional.of(channel)
        : Optional.empty();
  }

  void attach(Carrier channel) {
    carrier.set(channel);
    lifeline.learn(OptionalLong.empty());
  }

  /** Learns that a control channel has ended. Connections that are open go on. */
  void detach(ControlChannel channel, Refusal reason) {
    channels.withdraw(channel.origin);
    carrier.compareAndSet(channel, null);
    broker.opening(channel).forEach(conversation -> conversation.fail(reason));
    idle();
  }

  /**
   * Learns that the holder of the name knows nothing of that introduction. The rendezvous could
   * have made this up, so it counts only against a channel that has stalled.
   */
  void disowned(Introduction origin) {
    channel()
        .filter(channel -> channel.origin.equals(origin) && channel.pulse.stalled())
        .ifPresent(channel -> channel.close("another process has taken the name"));
  }

  @Override
  public Carrier carrier() throws IOException {
    Remote holder = channels.reach(peer.name, Deadline.after(TIME_TO_REOPEN));
    Carrier current = carrier.get();
    if (!holder.equals(this) || current == null) {
      throw new IOException(peer.name + " has gone, or is another process now");
    }
    return current;
  }

  @Override
  public Remote remote() {
    return this;
  }

  @Override
  public void admit(StackRequest request, Mount mount, Assembly whole) throws Refusal {
    if (mount.isPath() && mount.parent() != Mount.TRIAL) {
      slotFor(request, mount).checkOpen();
      admission.checkStack(request, whole);
    } else {
      admission.check(request, peer.standing.theirs(), whole);
    }
  }

  /** The rules have judged a path under the layers that it names, so those must be its parent's. */
  private PathSlot slotFor(StackRequest request, Mount mount) throws Refusal {
    Conversation parent =
        broker
            .accepted(mount.parent())
            .filter(
                found ->
                    Objects.equals(found.request.service(), request.service())
                        && found.plan.moves()
                        && found.lastingLayers().equals(mount.above()))
            .orElseThrow(() -> new Refusal(Refusal.Kind.GONE, "the connection is closed"));
    return parent.branches.slot(parent, mount.layer());
  }

  @Override
  public void accept(Conversation winner) throws Refusal {
    if (winner.mount.isPath()) {
      slotFor(winner.request, winner.mount).offer(winner, List.of());
    } else if (winner.mount.isBranch()) {
      trunks.accept(winner).commit();
    } else {
      admission.deliver(
          winner,
          () -> new DataConnection(winner, List.of(), new Outlook(peer.paths, winner.whole)));
    }
  }

  @Override
  public void idle() {
    if (!connected() && broker.isIdle()) {
      channels.forget(this);
      peer.shelf.clear(_ -> true);
    }
  }
}
