package io.weft.spi;

/** A guarantee that a component gives, or a demand that it makes. */
public enum Trait {
  /** It keeps all that passes through secret, intact and authenticated, end to end. */
  ENCRYPTS,
  /** This driver's bytes never leave the host. */
  HOST_ONLY,
  /** A third party handles this driver's bytes, so a layer above it must encrypt. */
  NEEDS_ENCRYPTION,
  /** This driver passes its bytes through a rendezvous. */
  RELAYED,
  /** This driver is meant for a cluster interconnect, such as InfiniBand. */
  FABRIC,
  /**
   * Opening never waits for the network. Such a filter exchanges no message. Such a driver's
   * initiator speaks first, and its acceptor needs that one message alone. A stack of these layers
   * is opened with no hand-off between threads.
   */
  PROMPT,
  /**
   * This composite takes its links from {@link Setup#paths}. Assemblies that agree down to it are
   * one candidate, and the stacks below it race each other, at the start and whenever it needs one.
   */
  MOVES,
  /** This composite takes its link from {@link Setup#shareBelow}. */
  SHARES,
  /**
   * This composite opens several links side by side. Each is its own: a layer below that
   * {@linkplain #SHARES shares} gets a link for that lane alone.
   */
  STRIPES
}
