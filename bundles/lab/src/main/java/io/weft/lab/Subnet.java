package io.weft.lab;

/** A /24 of IPv4 or a /64 of IPv6, written as an address without its last number. */
record Subnet(String prefix) {
  /** The host number of the default gateway. */
  static final int ROUTER = 1;

  boolean isIpv6() {
    return prefix.contains(":");
  }

  String address(int number) {
    return prefix + number;
  }

  String withLength(int number) {
    return address(number) + (isIpv6() ? "/64" : "/24");
  }

  /** Returns the commands that put a device on this subnet, as its router. */
  String serve(String device) {
    return assign(device, ROUTER);
  }

  /** Returns the commands that put a device on this subnet, and send all traffic to its router. */
  String join(String device, int number) {
    return assign(device, number) + "ip route add default via " + address(ROUTER) + "\n";
  }

  private String assign(String device, int number) {
    return "ip addr add %s dev %s\nip link set %2$s up\n".formatted(withLength(number), device);
  }
}
