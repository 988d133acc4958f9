package io.weft.runtime.session;

import io.weft.runtime.bootstrap.ComponentHosts;
import io.weft.runtime.connection.ServiceRegistry;
import io.weft.runtime.delivery.NodeDeliveries;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.ConnectionAudit;
import io.weft.runtime.negotiate.NegotiationContext;
import io.weft.runtime.negotiate.Negotiator;
import io.weft.runtime.negotiate.StackRegistry;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.select.StackSelector;

/** The node-wide objects from which each peer's session and control handshake are built. */
public record NodeParts(
    LocalNode local,
    ComponentHosts hosts,
    ConnectionAudit audit,
    NodeDeliveries deliveries,
    StackRegistry stacks,
    StackSelector selector,
    ServiceRegistry services) {
  public static NodeParts create(LocalNode local, ConnectionAudit audit) {
    NodeDeliveries deliveries = new NodeDeliveries();
    return new NodeParts(
        local,
        new ComponentHosts(local),
        audit,
        deliveries,
        new StackRegistry(deliveries),
        new StackSelector(),
        new ServiceRegistry(local));
  }

  public Negotiator newNegotiator(
      PeerProcess peer, NegotiationContext.Purpose purpose, Negotiator.Handler handler) {
    return new Negotiator(
        new NegotiationContext(local, hosts, audit, peer, purpose), stacks, handler);
  }
}
