package io.weft;

import java.io.Closeable;
import java.io.IOException;

/**
 * A grid whose authority and rendezvous live in this process and listen on loopback. All of its
 * tickets have one owner. Nodes from {@link #join} and {@link #builder} accept stacks without
 * encryption from their own site, since no byte leaves the host.
 */
public interface Grid extends Closeable {
  /** The site of the nodes that {@link #join} makes. */
  String SITE = "local";

  /** Joins a node called {@code NAME.local}, which is closed with the grid. */
  Node join(String name) throws IOException;

  /**
   * Returns a builder with a ticket for that site, limited to loopback, that ignores the other
   * {@code WEFT_} variables, the default site file and any proxy in the environment. The caller
   * closes its nodes.
   */
  NodeBuilder builder(String site);

  /** Returns a ticket for that site, with which other processes of this machine can join. */
  String ticket(String site);

  /** Closes the nodes from {@link #join} and stops the rendezvous. */
  @Override
  void close() throws IOException;
}
