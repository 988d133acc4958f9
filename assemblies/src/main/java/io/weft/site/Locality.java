package io.weft.site;

/**
 * The kind of network between two nodes, as far as they know. It does not depend on their sites.
 */
public enum Locality {
  /** They share a kernel and a network namespace. */
  SAME_HOST,
  /** They reach each other's own addresses, through routers at most. */
  ROUTED,
  /** A NAT or a gateway is between them. */
  TRANSLATED
}
