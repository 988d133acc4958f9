package io.weft.spi;

/** A guarantee that a component gives, or a demand that it makes. */
public enum Trait {
  /** It keeps all that passes through secret, intact and authenticated, end to end. */
  ENCRYPTS,
  /** This driver's bytes never leave the host. */
  HOST_ONLY,
  /** A third party handles this driver's bytes, so a layer above it must encrypt. */
  NEEDS_ENCRYPTION,
  /**
   * Opening waits for nothing but {@link Setup#receive} and {@link Setup#below}, and on the
   * accepting end only for the initiator's first message. A stack of such layers is opened with no
   * hand-off between threads.
   */
  PROMPT
}
