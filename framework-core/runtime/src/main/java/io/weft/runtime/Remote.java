package io.weft.runtime;

import io.weft.Attempt;
import io.weft.Explanation;
import io.weft.internal.lifecycle.Threads;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** The data connections with one process, which outlive any one control channel to it. */
final class Remote implements Broker.Purpose, BranchOpener {

  /** Each race has several stacks half open, and the peer allows {@link Broker#MAX_OPENING}. */
  private static final int MAX_RACES = 64;

  private final NodeParts node;
  private final PeerProcess peer;
  private final ControlConnector channels;
  private final Lifeline lifeline;
  private final Broker broker;
  private final Trunks trunks;
  private final Admission admission;
  private final Semaphore races = new Semaphore(MAX_RACES);

  Remote(NodeParts node, ControlConnector channels, PeerProcess peer) {
    this.node = node;
    this.channels = channels;
    this.admission = node.admission();
    this.peer = peer;
    this.lifeline = new Lifeline(peer, channels, node.local().clock());
    this.broker =
        node.newNegotiator(
            peer, new NegotiationContext.Data(lifeline, this, node.deliveries()), this);
    this.trunks = new Trunks(node.local(), broker);
  }

  /** Returns the node's session with itself. */
  static Remote self(NodeParts node, ControlConnector channels) {
    LocalNode local = node.local();
    Standing standing =
        new Standing(local, local.name(), local.trust(), local.ticket().credential(), List.of());
    Remote remote =
        new Remote(
            node,
            channels,
            new PeerProcess(
                local,
                local.name(),
                local.incarnation(),
                standing,
                local.site().gateways(),
                Whereabouts.self()));
    remote.lifeline.attach(new Monologue(remote.broker, standing, SessionKeys.forSelf()));
    return remote;
  }

  /** A node's control channel to itself, on which a signal is a method call. */
  private record Monologue(Broker broker, Standing standing, SessionKeys keys)
      implements PeerChannel {
    @Override
    public void send(Signal signal) {
      broker.receive(this, signal);
    }

    @Override
    public Route route() {
      return new Route("self");
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public boolean answers(Deadline deadline) {
      return true;
    }

    @Override
    public void tick() {
      standing.renewSelf();
    }

    @Override
    public void close(String reason) {}
  }

  PeerProcess peer() {
    return peer;
  }

  Lifeline control() {
    return lifeline;
  }

  /**
   * Acts on a signal from the peer. It runs on the channel's reader, and never waits for the peer.
   */
  void receive(Carrier channel, Signal signal) {
    broker.receive(channel, signal);
  }

  boolean isNegotiatingOn(Carrier channel) {
    return !broker.opening(channel).isEmpty();
  }

  DataConnection connect(String service, Optional<Assembly> only, Deadline deadline)
      throws IOException {
    try {
      if (!races.tryAcquire(deadline.remainingNanos(), TimeUnit.NANOSECONDS)) {
        throw new SocketTimeoutException("it waited too long behind other connections");
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    try {
      return node.selector()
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

  /** A connection keeps its top layers, so a better one is only remembered for the next. */
  private static Refusal tooLate(Conversation better, List<Attempt> losers, Outlook outlook) {
    return better.abort(new Refusal(Refusal.Kind.ASSEMBLY, "another was quicker"));
  }

  Explanation explain(String service, Optional<Assembly> only, Deadline deadline)
      throws IOException {
    Errand errand = errand(service, only, deadline);
    return Survey.run(
        errand, node.hosts().dialler().describe(), () -> trunks.inUse(errand.request()));
  }

  private Errand errand(String service, Optional<Assembly> only, Deadline deadline) throws Refusal {
    peer.checkTickets();
    Carrier current = lifeline.current();
    if (current == null) {
      throw new Refusal(Refusal.Kind.CHANNEL_LOST, "the control channel was lost");
    }
    return Errand.of(node.local(), peer, broker, current, service, only, deadline);
  }

  /** Learns that a control channel has ended. Connections that are open go on. */
  void detach(PeerChannel channel, Refusal reason) {
    lifeline.detach(channel);
    broker.opening(channel).forEach(conversation -> conversation.fail(reason));
    idle();
  }

  @Override
  public Setup.Task searchPaths(
      Conversation parent, Mount.Path mount, Assembly stack, PathSlot slot, Deadline deadline) {
    List<Assembly> stacks = PathSearch.candidates(node.local().policy(), parent, mount, stack);
    Errand first =
        new Errand(
            node.local(),
            peer,
            broker,
            parent.carrier,
            parent.request,
            mount,
            stacks,
            parent.fixed,
            deadline);
    return new PathSearch(parent, mount, slot, first, node.selector(), lifeline).task();
  }

  @Override
  public <T> T share(
      Conversation user,
      String layerId,
      Mount.Shared mount,
      Assembly stack,
      Class<T> type,
      Function<Link, T> maker,
      Deadline deadline)
      throws IOException {
    return trunks.share(user, layerId, mount, stack, type, maker, deadline);
  }

  @Override
  public void admit(StackRequest request, Mount mount, Assembly whole) throws Refusal {
    if (mount instanceof Mount.Path path) {
      slotFor(request, path).checkOpen();
      admission.checkStack(request, whole);
    } else {
      admission.check(request, peer.credential(), whole);
    }
  }

  /** The rules have judged a path under the layers that it names, so those must be its parent's. */
  private PathSlot slotFor(StackRequest request, Mount.Path mount) throws Refusal {
    Conversation parent =
        broker
            .accepted(mount.parent())
            .filter(
                found ->
                    Objects.equals(found.request.service(), request.service())
                        && found.plan.moves()
                        && found.lastingLayers().equals(mount.above()))
            .orElseThrow(() -> new Refusal(Refusal.Kind.GONE, "the connection is closed"));
    return parent.pathSlot(mount.layerId());
  }

  @Override
  public void accept(Conversation winner) throws Refusal {
    switch (winner.mount) {
      case Mount.Whole _ ->
          admission.deliver(
              winner,
              () ->
                  new DataConnection(winner, List.of(), new Outlook(peer.history(), winner.whole)));
      case Mount.Shared _ -> trunks.commit(winner);
      case Mount.Path path -> winner.offerAsPath(slotFor(winner.request, path), List.of());
      case Mount.TrialPath _ -> throw new Refusal(Refusal.Kind.GONE, "a trial cannot be committed");
    }
  }

  @Override
  public void idle() {
    if (!lifeline.connected() && broker.isIdle()) {
      channels.forget(peer);
      peer.resources().clear(_ -> true);
    }
  }
}
