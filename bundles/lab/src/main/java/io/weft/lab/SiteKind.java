package io.weft.lab;

/** The kind of firewall, NAT or gateway between a site's hosts and the other sites. */
public enum SiteKind {
  /** Public addresses, and no filter. */
  OPEN,
  /** Public addresses. Unsolicited packets are dropped. */
  FIREWALL,
  /** A port-preserving NAT that drops unsolicited packets. */
  NAT,
  /** A port-preserving NAT that answers unsolicited packets with a reset. */
  RESETTING_NAT,
  /** A NAT that picks a random port for each connection. */
  SYMMETRIC_NAT,
  /** A NAT behind a carrier's NAT. */
  DOUBLE_NAT,
  /** The only outbound path is a SOCKS proxy (Dante) that requires a password. */
  SOCKS_ONLY,
  /** The only outbound path is an HTTP proxy (tinyproxy), with a password, to port 443. */
  HTTP_ONLY,
  /** The only outbound path is OpenSSH on a login node, which others reach only on port 22. */
  SSH_ONLY,
  /** Public IPv6 addresses, no IPv4 ones, and no filter. */
  OPEN_IPV6;

  boolean routes() {
    return this != SOCKS_ONLY && this != HTTP_ONLY && this != SSH_ONLY;
  }
}
