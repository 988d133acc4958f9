package io.weft.runtime;

/** The parts of a node that every negotiation needs. */
record NodeParts(
    LocalNode local,
    Hosts hosts,
    Conversations conversations,
    PathSelector selector,
    NodeAudit audit) {
  NodeParts(LocalNode local, NodeAudit audit) {
    this(local, new Hosts(local), new Conversations(), new PathSelector(), audit);
  }
}
