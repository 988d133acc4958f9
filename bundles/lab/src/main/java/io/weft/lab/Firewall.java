package io.weft.lab;

/** The nftables rules of a router whose outer device is {@code wan}. */
final class Firewall {
  /**
   * The hub and all others see ports from separate ranges. With one range, a splice that dials 500
   * times would meet the port that the hub saw about once in a hundred runs.
   */
  private static final String SYMMETRIC =
      """
      meta l4proto tcp ip daddr HUB masquerade to :10000-19999 fully-random
      oifname "wan" meta l4proto tcp masquerade to :20000-32000 fully-random
      oifname "wan" masquerade fully-random""";

  private Firewall() {}

  static String rules(SiteKind kind, String hubAddress) {
    String unsolicited =
        switch (kind) {
          case OPEN, OPEN_IPV6 -> "accept";
          case RESETTING_NAT -> "meta l4proto tcp reject with tcp reset; drop";
          case SSH_ONLY -> "tcp dport " + Servers.SSH_PORT + " accept; drop";
          default -> "drop";
        };
    String translation =
        switch (kind) {
          case NAT, RESETTING_NAT, DOUBLE_NAT -> "masquerade";
          case SYMMETRIC_NAT -> SYMMETRIC.replace("HUB", hubAddress);
          default -> "accept";
        };
    return """
      table inet site {
        chain inbound {
          iifname != "wan" accept
          ct state established,related accept
          %s
        }
        chain input { type filter hook input priority 0; jump inbound; }
        chain forward { type filter hook forward priority 0; jump inbound; }
        chain outbound { type nat hook postrouting priority 100; oifname "wan" %s; }
      }
      """
        .formatted(unsolicited, translation);
  }
}
