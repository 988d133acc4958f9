package io.weft.lab;

/** What stands between a site's hosts and the other sites. */
public enum SiteKind {
  /** Public addresses, and no filter. */
  OPEN,
  /** Public addresses. What comes unasked is dropped. */
  FIREWALL,
  /** A NAT that keeps ports, and drops what comes unasked. */
  NAT,
  /** A NAT that keeps ports, and answers what comes unasked with a reset. */
  RESETTING_NAT,
  /** A NAT that picks a random port for each connection. */
  SYMMETRIC_NAT,
  /** A NAT behind a carrier's NAT. */
  DOUBLE_NAT,
  /** No way out but Dante, which wants a password. */
  SOCKS_ONLY,
  /** No way out but tinyproxy, which wants a password and connects to port 443 alone. */
  HTTP_ONLY,
  /** No way out but OpenSSH on a login node, which other sites reach on port 22 alone. */
  SSH_ONLY,
  /** Public IPv6 addresses, no IPv4 ones, and no filter. */
  OPEN_IPV6;

  boolean routes() {
    return this != SOCKS_ONLY && this != HTTP_ONLY && this != SSH_ONLY;
  }
}
