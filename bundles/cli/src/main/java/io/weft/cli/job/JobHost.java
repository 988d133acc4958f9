package io.weft.cli.job;

import io.weft.NodeName;

/** One host of a job: the node of its {@code weft run}, and how many ranks it takes. */
public record JobHost(NodeName node, String owner, int slots) {
  /** The most hosts that a job has. */
  public static final int MAX_HOSTS = 1024;

  /** The most slots that a host has. */
  public static final int MAX_SLOTS = 65_536;

  /** Returns its name on the virtual network. */
  String label() {
    return node.hostLabel();
  }
}
