package io.weft.spi;

import java.io.IOException;
import java.net.InetAddress;
import java.util.Optional;

/**
 * The authenticated process at the other end. What it keeps lasts until this node has neither a
 * control channel nor a connection to it.
 */
public interface Peer extends Keeper {
  /** Returns its {@code NAME.SITE}. */
  String name();

  /** Returns the ID of its issued ticket, under which to count its share of a limit. */
  String ticket();

  /**
   * Returns why an address that this peer offered must not be dialled, or nothing if it may be.
   * Drivers ask before every dial.
   */
  Optional<String> whyNotDial(InetAddress address) throws IOException;

  /**
   * Answers as {@link #whyNotDial} does for a dial that a proxy or login node makes, to which this
   * host's own addresses and interfaces do not matter.
   */
  Optional<String> whyNotDialThroughGateway(InetAddress address) throws IOException;

  /**
   * Reports a link that one end has dialled to the other with no gateway, so that the rules know
   * whether a NAT is between them. Both ends report the same, before their {@code open} returns.
   *
   * @param translated whether the two ends saw different addresses on it
   */
  void reportDirectLink(boolean translated);
}
