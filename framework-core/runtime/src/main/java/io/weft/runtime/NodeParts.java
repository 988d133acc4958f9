package io.weft.runtime;

/** The parts of a node that every negotiation needs. */
record NodeParts(LocalNode local, Hosts hosts, Conversations conversations, PathSelector selector) {
  NodeParts(LocalNode local) {
    this(local, new Hosts(local), new Conversations(), new PathSelector());
  }
}
