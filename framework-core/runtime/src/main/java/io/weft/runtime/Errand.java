package io.weft.runtime;

import io.weft.site.Request;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * One wish for a stack to a peer.
 *
 * @param carrier the channel to negotiate on
 * @param only the one stack to use, or nothing to go by the rules
 */
record Errand(
    Broker broker, Carrier carrier, Request request, Optional<Assembly> only, Deadline deadline) {

  boolean fixed() {
    return only.isPresent();
  }

  /** A control channel can move to a better stack, and a data connection cannot. */
  boolean movable() {
    return request.service() == null;
  }

  PathMemory memory() {
    return broker.peer.paths;
  }

  /** Returns the stacks that the user or the rules name, in order of preference. */
  List<Assembly> listed() {
    return only.isPresent() ? List.of(only.get()) : broker.local.policy().candidates(request);
  }

  /** Returns whether a stack is left out, so that its component need not even be loaded. */
  boolean lacksGateway(Assembly assembly) {
    return !fixed() && broker.local.policy().lacksGateway(assembly, broker.peer.gateways);
  }

  /** For a near peer the first candidates are likely to work. For a far one, nobody knows. */
  boolean near() {
    Whereabouts where = broker.peer.whereabouts;
    // Behind a gateway, the rendezvous sees the gateway's address and not the node's.
    return where.sameNetworkStack() || (where.sameNetwork() && broker.peer.gateways.isEmpty());
  }

  /** Returns whether {@code next} starts without waiting for the candidate before it. */
  boolean together(Assembly previous, Assembly next) {
    return !near() && (Lineup.alike(previous, next) || staysOnTheHost(previous));
  }

  private boolean staysOnTheHost(Assembly assembly) {
    Optional<Descriptor> driver = broker.local.registry().find(assembly.driver().component());
    return driver.isPresent() && driver.get().has(Trait.HOST_ONLY);
  }

  /** Returns those of the peer's own wishes that this node's rules accept. */
  List<Assembly> acceptable(List<Assembly> wishes) {
    return wishes.stream()
        .filter(wish -> !fixed() && broker.local.policy().whyUnlisted(request, wish).isEmpty())
        .toList();
  }

  Errand withPatience(long nanos) {
    return new Errand(broker, carrier, request, only, deadline.atMost(Duration.ofNanos(nanos)));
  }

  /** Starts a conversation, which says nothing until it is opened. */
  Conversation initiate(Assembly assembly) throws IOException {
    if (deadline.expired()) {
      throw new SocketTimeoutException("no time was left to try it");
    }
    return broker.initiate(carrier, request, assembly, fixed(), deadline);
  }
}
