package io.weft.runtime.session;

import io.weft.Attempt;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.EarlyConnection;
import io.weft.Explanation;
import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.connection.DataConnection;
import io.weft.runtime.connection.ServiceRegistry;
import io.weft.runtime.delivery.DeliveryTracker;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.BranchOpener;
import io.weft.runtime.negotiate.NegotiationContext;
import io.weft.runtime.negotiate.Negotiator;
import io.weft.runtime.negotiate.PathSlot;
import io.weft.runtime.negotiate.SharedLink;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRole;
import io.weft.runtime.peer.ControlConnector;
import io.weft.runtime.peer.ControlReconnector;
import io.weft.runtime.peer.PeerChannel;
import io.weft.runtime.peer.PeerCredentials;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.select.ConnectRequest;
import io.weft.runtime.select.RaceOutcome;
import io.weft.runtime.select.StackExplainer;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SessionKeys;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Setup;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A node's state for one peer process: it opens and accepts that peer's connections, shared links
 * and paths. A session outlives any one control channel.
 */
public final class PeerSession implements Negotiator.Handler, BranchOpener {
  /** Each race has several stacks half open, and the peer allows {@link Negotiator#MAX_OPENING}. */
  private static final int MAX_RACES = 64;

  private final NodeParts parts;
  public final PeerProcess peer;
  private final ControlConnector channels;
  public final ControlReconnector control;
  private final Negotiator negotiator;
  private final SharedLinkPool sharedLinks;
  private final WarmRoutes routes;
  private final ServiceRegistry services;
  private final ServiceQueries serviceQueries;
  private final Semaphore races = new Semaphore(MAX_RACES);

  public PeerSession(NodeParts parts, ControlConnector channels, PeerProcess peer) {
    this.parts = parts;
    this.channels = channels;
    this.services = parts.services();
    this.peer = peer;
    this.serviceQueries = new ServiceQueries(() -> services.usableBy(peer.name, peer.credential()));
    this.control = new ControlReconnector(peer, channels, parts.local().clock());
    this.negotiator =
        parts.newNegotiator(
            peer, new NegotiationContext.Data(control, this, parts.deliveries()), this);
    this.routes = new WarmRoutes(parts.local(), peer);
    this.sharedLinks = new SharedLinkPool(parts.local(), negotiator, routes::forget);
  }

  /** Returns the node's session with itself. */
  public static PeerSession self(NodeParts parts, ControlConnector channels) {
    LocalNode local = parts.local();
    PeerCredentials credentials =
        new PeerCredentials(
            local, local.name(), local.trust(), local.ticket().credential(), List.of());
    PeerSession session =
        new PeerSession(
            parts,
            channels,
            new PeerProcess(
                local,
                local.name(),
                local.incarnation(),
                credentials,
                local.site().gateways(),
                PeerLocation.self()));
    session.control.attach(new LoopbackChannel(session, credentials, SessionKeys.forSelf()));
    return session;
  }

  /** A node's control channel to itself, on which a signal is a method call. */
  private record LoopbackChannel(PeerSession session, PeerCredentials credentials, SessionKeys keys)
      implements PeerChannel {
    @Override
    public void send(Signal signal) {
      session.receive(this, signal);
    }

    @Override
    public CurrentStack currentStack() {
      return new CurrentStack("self");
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
      credentials.renewSelf();
    }

    @Override
    public void close(String reason) {}
  }

  /**
   * Acts on a signal from the peer. It runs on the channel's reader, and never waits for the peer.
   */
  public void receive(SignalChannel channel, Signal signal) {
    if (signal instanceof Signal.ServiceSignal query) {
      serviceQueries.receive(channel, query);
    } else {
      negotiator.receive(channel, signal);
    }
  }

  public boolean isNegotiatingOn(SignalChannel channel) {
    return !negotiator.opening(channel).isEmpty();
  }

  /** A connection that has been proposed in band. */
  private record Proposed(DataConnection connection, StackNegotiation negotiation)
      implements EarlyConnection {
    @Override
    public Answer answer() {
      Answer answer = negotiation.answer();
      if (answer == Answer.REFUSED) {
        negotiation.delivery().ifPresent(DeliveryTracker::markReported);
      }
      return answer;
    }
  }

  /** Opens a connection with {@code only} that stack, or else by the rules. */
  public DataConnection connect(
      String service, Optional<Assembly> only, ConnectOptions options, Deadline deadline)
      throws IOException {
    WarmRoutes.Key key = new WarmRoutes.Key(service, only, options.prefersSharedLink());
    try {
      DataConnection warm = connectInBand(key, options, deadline);
      return warm != null ? warm : race(key, options, deadline);
    } catch (SetupException e) {
      if (e.kind == Kind.UNSHARED) {
        sharedLinks.isolate(service);
      }
      throw e;
    }
  }

  /**
   * Implements {@link io.weft.Node#connectEarly}. The answer goes to one of the two consumers,
   * which must not block.
   */
  public Optional<EarlyConnection> connectEarly(
      String service,
      Optional<Assembly> only,
      ConnectOptions options,
      Consumer<Connection> accepted,
      Consumer<SetupException> refused) {
    WarmRoutes.Key key = new WarmRoutes.Key(service, only, options.prefersSharedLink());
    try {
      Proposed proposed = propose(key, options, true, Deadline.after(options.timeout()));
      if (proposed != null) {
        proposed.negotiation.onAcceptance(() -> accepted.accept(proposed.connection));
        proposed.negotiation.onRefusal(refused);
      }
      return Optional.ofNullable(proposed);
    } catch (SetupException reportedByConnect) {
      return Optional.empty();
    }
  }

  /** Returns null if a race is needed. */
  private @Nullable DataConnection connectInBand(
      WarmRoutes.Key key, ConnectOptions options, Deadline deadline) throws IOException {
    Proposed proposed = null;
    try {
      proposed = propose(key, options, false, deadline);
      if (proposed == null) {
        return null;
      }
      proposed.negotiation.awaitAnswer();
      return proposed.connection;
    } catch (IOException e) {
      routes.forget(key);
      if (proposed != null && proposed.answer() != EarlyConnection.Answer.REFUSED) {
        proposed.negotiation.abort(SetupException.of(e));
      }
      if (e instanceof SetupException refusal && refusal.concernsOneAssembly()) {
        return null;
      }
      throw e;
    }
  }

  /** Repeats the last race's result without waiting, or returns null if there is none to repeat. */
  private @Nullable Proposed propose(
      WarmRoutes.Key key, ConnectOptions options, boolean early, Deadline deadline)
      throws SetupException {
    WarmRoutes.Route route = routes.find(key);
    if (route == null) {
      return null;
    }
    peer.checkTickets();
    StackNegotiation negotiation =
        negotiator.initiateInBand(route.sharedLink(), route.request(), route.plan(), deadline);
    negotiation.setSourcePort(options.sourcePort());
    negotiation.onRefusal(_ -> routes.forget(key));
    if (early) {
      negotiation.handOverEarly();
    }
    negotiation.open();
    return new Proposed(
        new DataConnection(negotiation, route.losers(), route.outcome()), negotiation);
  }

  private DataConnection race(WarmRoutes.Key key, ConnectOptions options, Deadline deadline)
      throws IOException {
    try {
      if (!races.tryAcquire(deadline.remainingNanos(), TimeUnit.NANOSECONDS)) {
        throw new SocketTimeoutException("it waited too long behind other connections");
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    try {
      StackPolicy policy = parts.local().policy();
      ConnectRequest request = newRequest(key.service(), key.only(), deadline);
      return parts
          .selector()
          .select(
              key.prefersShared() ? request.preferringShared() : request,
              (winner, losers, outcome) -> {
                winner.setSourcePort(options.sourcePort());
                DataConnection connection = new DataConnection(winner, losers, outcome);
                routes.remember(key, policy, winner, List.copyOf(losers), outcome);
                return connection;
              },
              PeerSession::tooLate);
    } finally {
      races.release();
    }
  }

  /** A connection keeps its top layers, so a better one is only remembered for the next. */
  private static SetupException tooLate(
      StackNegotiation better, List<Attempt> losers, RaceOutcome outcome) {
    return better.abort(new SetupException(Kind.ASSEMBLY, "another was quicker"));
  }

  public Explanation explain(String service, Optional<Assembly> only, Deadline deadline)
      throws IOException {
    ConnectRequest connect = newRequest(service, only, deadline);
    return new StackExplainer(connect)
        .run(parts.hosts().dialer().describe(), () -> sharedLinks.inUse(connect.request()));
  }

  private ConnectRequest newRequest(String service, Optional<Assembly> only, Deadline deadline)
      throws SetupException {
    return ConnectRequest.of(negotiator, openChannel(), service, only, deadline);
  }

  /** Asks the peer for the services that this node may use there. */
  public List<String> services(Deadline deadline) throws IOException {
    return serviceQueries.ask(openChannel(), deadline);
  }

  private SignalChannel openChannel() throws SetupException {
    peer.checkTickets();
    SignalChannel current = control.current();
    if (current == null) {
      throw new SetupException(Kind.CHANNEL_LOST, "the control channel was lost");
    }
    return current;
  }

  /**
   * Pings the peer after a change of this host's network. If it is silent, the control channel and
   * the paths of the streams are replaced at once.
   */
  public void checkAfter(String change, Duration timeout) {
    PeerChannel channel = control.current();
    try {
      if (channel != null && channel.answers(Deadline.after(timeout))) {
        return;
      }
    } catch (InterruptedIOException closing) {
      return;
    }
    peer.history.clear();
    if (channel != null) {
      channel.close("the peer has been silent since " + change);
    }
    negotiator.suspectPaths();
  }

  /**
   * Fails the negotiations on a control channel that has ended. Open connections continue, and so
   * do early ones, whose callers cannot try again.
   */
  public void detach(PeerChannel channel, SetupException reason) {
    control.detach(channel);
    serviceQueries.fail(channel, reason);
    for (StackNegotiation negotiation : negotiator.opening(channel)) {
      if (!negotiation.isEarly()) {
        negotiation.fail(reason);
      }
    }
    idle();
  }

  @Override
  public Setup.Task searchPaths(
      StackNegotiation parent,
      StackRole.Path role,
      Assembly stack,
      PathSlot slot,
      Deadline deadline) {
    List<Assembly> stacks = PathSearch.candidates(parts.local().policy(), parent, role, stack);
    ConnectRequest first =
        new ConnectRequest(
            negotiator, parent.channel, parent.request, role, stacks, parent.fixed, deadline);
    return new PathSearch(parent, role, slot, first, parts.selector(), control).task();
  }

  @Override
  public SharedLink joinSharedLink(
      StackNegotiation user, String layerId, StackRole role, Assembly stack, Deadline deadline)
      throws IOException {
    return user.initiator
        ? sharedLinks.joinAsInitiator(user, layerId, role, stack, deadline)
        : sharedLinks.joinAsAcceptor(user, layerId, role, deadline);
  }

  @Override
  public void admit(StackRequest request, StackRole role, Assembly whole) throws SetupException {
    if (role instanceof StackRole.Path path) {
      slotFor(request, path).checkOpen();
      services.checkStack(request, whole);
    } else {
      services.check(request, peer.credential(), whole);
    }
  }

  /** The rules have judged a path under the layers that it names, so those must be its parent's. */
  private PathSlot slotFor(StackRequest request, StackRole.Path role) throws SetupException {
    StackNegotiation parent =
        negotiator
            .accepted(role.parent())
            .filter(
                found ->
                    Objects.equals(found.request.service(), request.service())
                        && found.plan.moves()
                        && found.fixedLayers().equals(role.above()))
            .orElseThrow(() -> new SetupException(Kind.GONE, "the connection is closed"));
    return parent.pathSlot(role.layerId());
  }

  @Override
  public void accept(StackNegotiation winner) throws SetupException {
    switch (winner.role) {
      case StackRole.Whole _ ->
          services.deliver(winner, new RaceOutcome(peer.history, winner.whole));
      case StackRole.Shared _ -> sharedLinks.commit(winner);
      case StackRole.Path path -> winner.offerAsPath(slotFor(winner.request, path), List.of());
      case StackRole.TrialPath _ ->
          throw new SetupException(Kind.GONE, "a trial cannot be committed");
    }
  }

  @Override
  public void idle() {
    if (!control.connected() && negotiator.isIdle()) {
      channels.forget(peer);
      peer.resources.clear(_ -> true);
    }
  }
}
