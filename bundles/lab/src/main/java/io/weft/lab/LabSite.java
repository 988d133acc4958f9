package io.weft.lab;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Hosts on one switch, behind a gateway of some {@link SiteKind}. */
public final class LabSite {
  /** What a site's hosts call their gateway. */
  public static final String GATEWAY = "gateway";

  /** Every private site has this one, and numbers its hosts alike. */
  private static final Subnet PRIVATE = new Subnet("192.168.1.");

  private static final Subnet CARRIER = new Subnet("100.64.0.");
  private static final int FIRST_HOST = 10;
  private static final int CUSTOMER = Subnet.ROUTER + 1;
  private static final int LAST_CUSTOMER = 254;
  private static final String CONNTRACK = "/proc/sys/net/netfilter/nf_conntrack_";

  /** Linux would otherwise track an expired connection again, on the same port. */
  private static final String STRICT = "echo 0 >" + CONNTRACK + "tcp_loose\n";

  private final Lab lab;
  private final String name;
  private final SiteKind kind;
  private final Subnet inside;
  private final Subnet uplink;
  private final int number;
  private final LabHost gateway;

  /** The router next to the hub. */
  private final LabHost edge;

  private final @Nullable LabProcess server;
  private final AtomicInteger nextHost = new AtomicInteger(FIRST_HOST);
  private final AtomicInteger customer = new AtomicInteger(CUSTOMER);

  LabSite(Lab lab, String name, SiteKind kind, int number) throws IOException {
    this.lab = lab;
    this.name = name;
    this.kind = kind;
    this.number = number;
    uplink =
        new Subnet(
            (kind == SiteKind.OPEN_IPV6 ? "2001:db8:1:%s::" : "198.19.%s.").formatted(number));
    inside =
        switch (kind) {
          case OPEN, FIREWALL -> new Subnet("198.18." + number + ".");
          case OPEN_IPV6 -> new Subnet("2001:db8:2:" + number + "::");
          default -> PRIVATE;
        };
    gateway = lab.newHost(GATEWAY, name);
    gateway.setLocation(this, uplink.address(CUSTOMER));
    edge = kind == SiteKind.DOUBLE_NAT ? lab.newHost("carrier", name) : gateway;
    lab.connect(edge, number, hubDevice(), uplink);
    edge.shell(uplink.join("wan", CUSTOMER));
    if (kind == SiteKind.DOUBLE_NAT) {
      edge.shell(vethPair("lan", gateway, "wan") + CARRIER.serve("lan"));
      gateway.shell(CARRIER.join("wan", CUSTOMER));
      installFirewall(edge);
    }
    // Left to itself, a bridge changes its hardware address as hosts come and go.
    gateway.shell("ip link add lan address 02:00:00:00:00:02 type bridge\n" + inside.serve("lan"));
    installFirewall(gateway);
    if (!inside.equals(PRIVATE)) {
      lab.hub().shell("ip route add " + inside.withLength(0) + " via " + gateway.address());
    }
    gateway.addName(Lab.HUB, hubAddress());
    String insideAddress = inside.address(Subnet.ROUTER);
    server =
        switch (kind) {
          case SOCKS_ONLY -> gateway.startServer(Servers.dante(insideAddress, gateway.address()));
          case HTTP_ONLY -> gateway.startServer(Servers.tinyproxy(insideAddress));
          case SSH_ONLY -> gateway.startSshd(Servers.SSH_PORT);
          default -> null;
        };
  }

  private void installFirewall(LabHost router) throws IOException {
    router.shell("nft \"$1\"", Firewall.rules(kind, Lab.HUB_IPV4));
    if (kind.routes()) {
      router.shell(kind == SiteKind.OPEN_IPV6 ? Lab.FORWARD_IPV6 : Lab.FORWARD_IPV4);
    }
  }

  public String name() {
    return name;
  }

  public LabHost host(String hostName) throws IOException {
    LabHost host = lab.newHost(hostName, name);
    plugIn(host);
    return host;
  }

  /** Returns its router, proxy host or login node. Its hosts reach every port of that. */
  public LabHost gateway() {
    return gateway;
  }

  /** Returns the proxy or SSH server on its gateway, to read its log or to stop it. */
  public LabProcess server() {
    if (server == null) {
      throw new IllegalStateException("a site of kind " + kind + " has no server");
    }
    return server;
  }

  /** Returns what its hosts need inside the {@code <settings>} of a site file. */
  public String settings() {
    String proxy = "<%s proxy='%s:%s@%s:%s'/>";
    return switch (kind) {
      case SOCKS_ONLY ->
          proxy.formatted("socks", Lab.PROXY_USER, Lab.PROXY_PASSWORD, GATEWAY, Servers.SOCKS_PORT);
      case HTTP_ONLY ->
          proxy.formatted(
              "http-proxy", Lab.PROXY_USER, Lab.PROXY_PASSWORD, GATEWAY, Servers.HTTP_PORT);
      case SSH_ONLY -> "<ssh host='" + GATEWAY + "'/>";
      default -> "";
    };
  }

  /** Flushes the outermost router's connection tracking, and keeps it from relearning flows. */
  public void flushConntrack() throws IOException {
    Tools.find("conntrack", "conntrack");
    edge.shell(STRICT + "conntrack -F");
  }

  /** Sets that router's idle timeout for tracked TCP connections. */
  public void forgetIdleAfter(int seconds) throws IOException {
    edge.shell(STRICT + "echo $1 >" + CONNTRACK + "tcp_timeout_established", "" + seconds);
  }

  /** Gives a NAT another public address. Its hosts are not told. */
  public void changePublicAddress() throws IOException {
    if (!inside.equals(PRIVATE)) {
      throw new IllegalStateException("a site of kind " + kind + " translates no addresses");
    }
    int next = customer.updateAndGet(last -> last == LAST_CUSTOMER ? CUSTOMER : last + 1);
    edge.shell("ip -4 addr flush dev wan\n" + uplink.join("wan", next));
    gateway.setLocation(this, uplink.address(next));
  }

  /** Returns the hub's end of its uplink. */
  String hubDevice() {
    return "site" + number;
  }

  void plugIn(LabHost host) throws IOException {
    int hostNumber = nextHost.getAndIncrement();
    String port = "port" + hostNumber;
    gateway.shell(vethPair(port, host, "eth0") + "ip link set " + port + " master lan up");
    host.shell(inside.join("eth0", hostNumber));
    host.setLocation(this, inside.address(hostNumber));
    host.addName(GATEWAY, inside.address(Subnet.ROUTER));
    if (kind.routes()) {
      host.addName(Lab.HUB, hubAddress());
    }
  }

  private String hubAddress() {
    return inside.isIpv6() ? Lab.HUB_IPV6 : lab.hub().address();
  }

  private static String vethPair(String device, LabHost other, String otherDevice) {
    return "ip link add %s type veth peer name %s netns %s\n"
        .formatted(device, otherDevice, other.namespaces.pid());
  }

  @Override
  public String toString() {
    return name;
  }
}
