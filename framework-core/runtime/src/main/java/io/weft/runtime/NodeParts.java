package io.weft.runtime;

/** The node-wide objects from which each peer's session and control handshake are built. */
record NodeParts(
    LocalNode local,
    Hosts hosts,
    NodeAudit audit,
    Deliveries deliveries,
    Conversations conversations,
    PathSelector selector,
    Admission admission) {
  static NodeParts create(LocalNode local, NodeAudit audit) {
    Deliveries deliveries = new Deliveries();
    return new NodeParts(
        local,
        new Hosts(local),
        audit,
        deliveries,
        new Conversations(deliveries),
        new PathSelector(),
        new Admission(local));
  }

  Broker newNegotiator(
      PeerProcess peer, NegotiationContext.Purpose purpose, Broker.Purpose handler) {
    return new Broker(
        new NegotiationContext(local, hosts, audit, peer, purpose), conversations, handler);
  }
}
