package io.weft.runtime;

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
 * One wish for a stack to a peer.
 *
 * @param carrier the channel to negotiate on
 * @param listed the stacks that the user or the rules name there, in order of preference
 * @param fixed whether the user gave the one stack
 */
record Errand(
    LocalNode local,
    PeerProcess peer,
    Broker broker,
    Carrier carrier,
    StackRequest request,
    Mount mount,
    List<Assembly> listed,
    boolean fixed,
    Deadline deadline) {

  /** Makes the wish for a whole stack: {@code only} that one, or else by the rules. */
  static Errand of(
      LocalNode local,
      PeerProcess peer,
      Broker broker,
      Carrier carrier,
      @Nullable String service,
      Optional<Assembly> only,
      Deadline deadline) {
    StackRequest request = peer.request(service);
    List<Assembly> listed =
        only.isPresent() ? List.of(only.get()) : local.policy().candidates(request);
    return new Errand(
        local, peer, broker, carrier, request, Mount.WHOLE, listed, only.isPresent(), deadline);
  }

  /** Makes the request for a further race, from where the peer is now. */
  Errand again(Carrier channel, List<Assembly> among, Duration time) throws Refusal {
    peer.checkTickets();
    return new Errand(
        local,
        peer,
        broker,
        channel,
        peer.request(request.service()),
        mount,
        among,
        fixed,
        Deadline.after(time));
  }

  Clock clock() {
    return local.clock();
  }

  /** Returns whether a better stack can take the place of the first that opens. */
  boolean movable() {
    return request.service() == null || mount.isPath();
  }

  PathMemory memory() {
    return peer.history();
  }

  /** Returns whether a stack is left out, so that its component need not even be loaded. */
  boolean leavesOut(Assembly assembly) {
    return lacksGateway(assembly) || outOfReach(assembly) || whyBarred(assembly).isPresent();
  }

  /** Returns why a stack is {@linkplain #leavesOut left out}, if it is. */
  Optional<String> whyLeftOut(Assembly assembly) {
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
    return local.policy().whyBarred(request, mount.over(assembly));
  }

  private boolean lacksGateway(Assembly assembly) {
    return !fixed() && local.policy().lacksGateway(assembly, peer.gateways);
  }

  private boolean outOfReach(Assembly assembly) {
    return !fixed()
        && !peer.location().sameNetworkStack()
        && local.registry().needsOneNamespace(assembly.driver().component());
  }

  /** For a near peer the first candidates are likely to work. For a far one, nobody knows. */
  boolean near() {
    Whereabouts where = peer.location();
    // Behind a gateway, the rendezvous sees the gateway's address and not the node's.
    return where.sameNetworkStack() || (where.sameNetwork() && peer.gateways.isEmpty());
  }

  /** Returns whether {@code next} starts without waiting for the candidate before it. */
  boolean together(Assembly previous, Assembly next) {
    if (near()) {
      return !sameHost() && Lineup.extendsStack(previous, next) && memory().isSuspect(previous);
    }
    return Lineup.alike(previous, next)
        || staysOnTheHost(previous)
        || (Lineup.extendsStack(previous, next) && !peer.location().nat().provedRouted());
  }

  private boolean sameHost() {
    return request.locality() == Locality.SAME_HOST;
  }

  /**
   * Returns how long a candidate is waited for once a worse one is ready. Among stacks that differ
   * only in their way through the network, silence means a firewall. A near peer's other stacks,
   * such as a fabric's, are more likely to be loading a native library at one end.
   */
  long settleNanos(Assembly candidate) {
    Whereabouts where = peer.location();
    boolean otherMedium =
        candidate.layers().size() == 1 || !Lineup.extendsStack(candidate, listed.getLast());
    boolean mayBeLoading =
        otherMedium
            && (near() || (where.sameSite() && where.nat().provedRouted()))
            && !memory().hasLost(candidate);
    return mayBeLoading
        ? Math.clamp(deadline.remainingNanos() / 2, Race.SETTLE_NANOS, Race.LOADING_NANOS)
        : Race.SETTLE_NANOS;
  }

  /** Returns why a stack that has opened must not serve, after what its own dial has shown. */
  Optional<String> whyOutdated(Assembly assembly) {
    if (request.locality() == Locality.TRANSLATED
        || peer.location().nat().locality() != Locality.TRANSLATED) {
      return Optional.empty();
    }
    StackRequest now = peer.request(request.service());
    StackPolicy policy = local.policy();
    boolean offered =
        fixed
            || mount.isBranch()
            || !listed.contains(assembly)
            || policy.candidates(now).contains(assembly);
    return offered
        ? policy.whyUnsafe(now, mount.over(assembly))
        : Optional.of("a NAT is between the two nodes");
  }

  boolean staysOnTheHost(Assembly assembly) {
    Optional<Descriptor> driver = local.registry().find(assembly.driver().component());
    return driver.isPresent() && driver.get().has(Trait.HOST_ONLY);
  }

  /** Returns those of the peer's own wishes that this node's rules accept. */
  List<Assembly> acceptable(List<Assembly> wishes) {
    return wishes.stream()
        .filter(
            wish ->
                !fixed()
                    && !mount.isBranch()
                    && local.policy().whyUnlisted(request, wish).isEmpty())
        .toList();
  }

  /** Starts a conversation that will not be used. Of a stack that moves, it opens only the path. */
  Conversation trial(Assembly assembly, Duration time) throws IOException {
    Plan plan = broker.plan(request, mount, assembly);
    Mount where =
        plan.moves()
            ? new Mount.TrialPath(mount.layersAbove(assembly, plan.providers().size()))
            : mount;
    return broker.initiate(
        carrier,
        request,
        where,
        where.within(assembly).orElseThrow(),
        fixed,
        deadline.atMost(time));
  }

  /** Starts a conversation, which says nothing until it is opened. */
  Conversation initiate(Assembly assembly) throws IOException {
    if (deadline.expired()) {
      throw new SocketTimeoutException("no time was left to try it");
    }
    return broker.initiate(carrier, request, mount, assembly, fixed, deadline);
  }
}
