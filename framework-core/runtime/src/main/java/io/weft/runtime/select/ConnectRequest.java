package io.weft.runtime.select;

import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.StackPlan;
import io.weft.runtime.negotiate.Negotiator;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRole;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.peer.RaceHistory;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SignalChannel;
import io.weft.site.Locality;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A request to open a stack to a peer, with the rules for skipping and ordering its candidates.
 *
 * @param channel the channel to negotiate on
 * @param candidates the stacks that the user or the rules name, in order of preference
 * @param fixed whether the user chose the stack
 */
public record ConnectRequest(
    Negotiator negotiator,
    SignalChannel channel,
    StackRequest request,
    StackRole role,
    List<Assembly> candidates,
    boolean fixed,
    Deadline deadline) {
  /** Creates the request for a whole stack: {@code only} that one, or else those of the rules. */
  public static ConnectRequest of(
      Negotiator negotiator,
      SignalChannel channel,
      @Nullable String service,
      Optional<Assembly> only,
      Deadline deadline) {
    StackRequest request = negotiator.peer.request(service);
    boolean fixed = only.isPresent();
    List<Assembly> listed =
        fixed ? List.of(only.get()) : negotiator.local.policy().candidates(request);
    return new ConnectRequest(
        negotiator, channel, request, StackRole.Whole.INSTANCE, listed, fixed, deadline);
  }

  /** Returns the same request for a caller that opens many connections. */
  public ConnectRequest preferringShared() {
    List<Assembly> among =
        fixed ? candidates : local().policy().candidatesPreferringShared(request);
    return new ConnectRequest(negotiator, channel, request, role, among, fixed, deadline);
  }

  /** Makes the request for a further race, from where the peer is now. */
  public ConnectRequest again(SignalChannel channel, List<Assembly> among, Duration time)
      throws SetupException {
    peer().checkTickets();
    StackRequest now = peer().request(request.service());
    return new ConnectRequest(negotiator, channel, now, role, among, fixed, Deadline.after(time));
  }

  LocalNode local() {
    return negotiator.local;
  }

  PeerProcess peer() {
    return negotiator.peer;
  }

  public Clock clock() {
    return local().clock();
  }

  /** Returns whether a better stack can take the place of the first that opens. */
  boolean movable() {
    return request.service() == null || role.isPath();
  }

  public RaceHistory history() {
    return peer().history;
  }

  /** Returns whether a candidate is skipped, so that its component need not even be loaded. */
  boolean skips(Assembly assembly) {
    return lacksGateway(assembly) || outOfReach(assembly) || whyBarred(assembly).isPresent();
  }

  /** Returns why a stack is {@linkplain #skips left out}, if it is. */
  Optional<String> whySkipped(Assembly assembly) {
    Optional<String> barred = whyBarred(assembly);
    if (barred.isPresent()) {
      return barred;
    }
    if (lacksGateway(assembly)) {
      return Optional.of("neither end has <" + assembly.driver().component() + "> in its settings");
    }
    return outOfReach(assembly)
        ? Optional.of("the two processes do not share a network namespace")
        : Optional.empty();
  }

  private Optional<String> whyBarred(Assembly assembly) {
    return local().policy().whyBarred(request, role.over(assembly));
  }

  private boolean lacksGateway(Assembly assembly) {
    return !fixed() && local().policy().lacksGateway(assembly, peer().gateways);
  }

  private boolean outOfReach(Assembly assembly) {
    return !fixed()
        && !peer().location().sameNamespace()
        && local().registry().needsOneNamespace(assembly.driver().component());
  }

  /**
   * Returns whether the peer is on this host or LAN, where the first candidates are likely to work.
   */
  boolean isPeerNear() {
    PeerLocation where = peer().location();
    // Behind a gateway, the rendezvous sees the gateway's address and not the node's.
    return where.sameNamespace() || (where.sameNetwork() && peer().gateways.isEmpty());
  }

  /** Returns whether {@code next} starts without waiting for the candidate before it. */
  boolean startTogether(Assembly previous, Assembly next) {
    if (isPeerNear()) {
      return request.locality() != Locality.SAME_HOST
          && CandidateWaves.extendsStack(previous, next)
          && history().isSuspect(previous);
    }
    return CandidateWaves.sameFilters(previous, next)
        || staysOnTheHost(previous)
        || (CandidateWaves.extendsStack(previous, next) && !peer().location().nat().provedRouted());
  }

  /**
   * Returns how long a candidate is waited for once a worse one is ready. Among stacks that differ
   * only in their way through the network, silence means a firewall. A near peer's other stacks,
   * such as a fabric's, are more likely to be loading a native library at one end.
   */
  long settleNanos(Assembly candidate) {
    PeerLocation where = peer().location();
    boolean otherMedium =
        candidate.layers().size() == 1
            || !CandidateWaves.extendsStack(candidate, candidates.getLast());
    boolean mayBeLoading =
        otherMedium
            && (isPeerNear() || (where.sameSite() && where.nat().provedRouted()))
            && !history().hasLost(candidate);
    return mayBeLoading
        ? Math.clamp(
            deadline.remainingNanos() / 2, RaceSchedule.SETTLE_NANOS, RaceSchedule.LOADING_NANOS)
        : RaceSchedule.SETTLE_NANOS;
  }

  /** Returns why an opened stack must not be used, now that its own dial has revealed a NAT. */
  Optional<String> whyOutdated(Assembly assembly) {
    if (request.locality() == Locality.TRANSLATED
        || peer().location().nat().locality() != Locality.TRANSLATED) {
      return Optional.empty();
    }
    StackRequest now = peer().request(request.service());
    StackPolicy policy = local().policy();
    boolean offered =
        fixed
            || role.isBranch()
            || !candidates.contains(assembly)
            || policy.candidates(now).contains(assembly);
    return offered
        ? policy.whyUnsafe(now, role.over(assembly))
        : Optional.of("a NAT is between the two nodes");
  }

  boolean staysOnTheHost(Assembly assembly) {
    Optional<Descriptor> driver = local().registry().find(assembly.driver().component());
    return driver.isPresent() && driver.get().has(Trait.HOST_ONLY);
  }

  /** Returns those of the peer's suggested stacks that this node's rules accept. */
  List<Assembly> acceptable(List<Assembly> alternatives) {
    return alternatives.stream()
        .filter(
            alternative ->
                !fixed()
                    && !role.isBranch()
                    && local().policy().whyUnlisted(request, alternative).isEmpty())
        .toList();
  }

  /**
   * Creates a negotiation that is never committed. Of a stack that moves, it opens only the path.
   */
  StackNegotiation trial(Assembly assembly, Duration time) throws IOException {
    StackPlan plan = negotiator.plan(request, role, assembly);
    StackRole where =
        plan.moves()
            ? new StackRole.TrialPath(role.layersAbove(assembly, plan.components().size()))
            : role;
    return negotiator.initiate(
        channel,
        request,
        where,
        where.within(assembly).orElseThrow(),
        fixed,
        deadline.atMost(time));
  }

  /** Creates a candidate's negotiation, which sends nothing until it is opened. */
  StackNegotiation initiate(Assembly assembly) throws IOException {
    if (deadline.expired()) {
      throw new SocketTimeoutException("no time was left to try it");
    }
    return negotiator.initiate(channel, request, role, assembly, fixed, deadline);
  }
}
