package io.weft.lab;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * An emulated internet: sites around a hub, which routes between them and is also a public host.
 *
 * {@snippet :
 * try (Lab lab = Lab.open(Duration.ofMillis(2))) {
 *   LabHost laptop = lab.site("home", SiteKind.NAT).host("laptop");
 *   LabHost node = lab.site("cluster", SiteKind.SSH_ONLY).host("node1");
 *   node.shell("ssh gateway hostname");
 * }
 * }
 *
 * <p>Its processes, namespaces and files go when it is closed, or when this process dies.
 */
public final class Lab implements Closeable {
  /** The hub's name. Behind a proxy or a login node, only the gateway resolves it. */
  public static final String HUB = "hub.lab";

  public static final String PROXY_USER = Accounts.PROXY_USER;
  public static final String PROXY_PASSWORD = Accounts.PROXY_PASSWORD;

  static final String HUB_IPV6 = "2001:db8::1";
  static final String FORWARD_IPV4 = "echo 1 >/proc/sys/net/ipv4/ip_forward\n";
  static final String FORWARD_IPV6 = "echo 1 >/proc/sys/net/ipv6/conf/all/forwarding\n";

  static final String HUB_IPV4 = "198.18.0.1";
  private static final int MAX_SITES = 250;

  /**
   * Both ends of an uplink have one hardware address and so need no ARP, which would add a round
   * trip to the first packet.
   */
  private static final String UPLINK_END = "address 02:00:00:00:00:01";

  private final Path folder;
  private final LabHost hub;

  /** Where the {@link DelayLine} runs. Without it, uplinks are plain veth pairs. */
  private final @Nullable LabHost delayHost;

  private final AtomicInteger sites = new AtomicInteger();

  // Guarded by this.
  private final List<Namespaces> namespaces = new ArrayList<>();
  private boolean closed;

  private Lab(Duration delay) throws IOException {
    folder = Files.createTempDirectory("weft-lab-").toRealPath();
    try {
      hub = newHost("hub", "lab");
      hub.setLocation(null, HUB_IPV4);
      hub.addName(HUB, HUB_IPV4);
      hub.shell(FORWARD_IPV4 + "ip addr add " + HUB_IPV4 + " dev lo");
      delayHost = delay.isZero() ? null : newHost("wire", "lab");
      if (delayHost != null) {
        new LabProcess("the delay line", delayHost.command(DelayLine.command(delay))).readLine();
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Opens a lab whose links have no delay. */
  public static Lab open() throws IOException {
    return open(Duration.ZERO);
  }

  /**
   * Opens a lab.
   *
   * @param delay one way between a site and the hub. A round trip between sites takes four.
   * @throws IOException that says what this machine lacks
   */
  public static Lab open(Duration delay) throws IOException {
    Tools.check();
    return new Lab(delay);
  }

  public LabHost hub() {
    return hub;
  }

  /** Adds a site, with its gateway and no other host. */
  public LabSite site(String name, SiteKind kind) throws IOException {
    int number = sites.incrementAndGet();
    if (number > MAX_SITES) {
      throw new IllegalStateException("a lab has at most " + MAX_SITES + " sites");
    }
    return new LabSite(this, name, kind, number);
  }

  /** Drops all packets between two sites until the result is closed. Both still reach all else. */
  public PacketCounter blackHole(LabSite one, LabSite other) throws IOException {
    return partition(one, other, "");
  }

  /** Drops the packets of over 1,200 bytes between two sites, and sends no ICMP about it. */
  public PacketCounter dropLargePackets(LabSite one, LabSite other) throws IOException {
    return partition(one, other, "meta length > 1200");
  }

  /** Drops that share of the packets between two sites, at random and both ways. */
  public PacketCounter losePackets(LabSite one, LabSite other, int percent) throws IOException {
    return partition(one, other, "numgen random mod 100 < " + percent);
  }

  /** Starts to count the packets between two sites, both ways. The relay's are not among them. */
  public PacketCounter countBetween(LabSite one, LabSite other) throws IOException {
    return between(one, other, "", "accept");
  }

  private PacketCounter partition(LabSite one, LabSite other, String match) throws IOException {
    return between(one, other, match, "drop");
  }

  private PacketCounter between(LabSite one, LabSite other, String match, String verdict)
      throws IOException {
    String rule = "iifname %s oifname %s " + match;
    List<String> rules =
        List.of(
            rule.formatted(one.hubDevice(), other.hubDevice()),
            rule.formatted(other.hubDevice(), one.hubDevice()));
    return new PacketCounter(hub::shell, "forward", rules, verdict);
  }

  synchronized LabHost newHost(String name, String site) throws IOException {
    String fullName = name + "." + site;
    if (!fullName.matches("[a-z0-9][a-z0-9-]*\\.[a-z0-9-]+")) {
      throw new IllegalArgumentException(fullName + ": names take a-z, 0-9 and hyphens");
    }
    Path own = folder.resolve(fullName);
    if (Files.exists(own)) {
      throw new IllegalArgumentException("the lab already has " + fullName);
    }
    if (closed) {
      throw new IOException("the lab is closed");
    }
    namespaces.add(new Namespaces(own, namespaces.isEmpty() ? null : namespaces.getFirst()));
    LabHost host = new LabHost(name, own, folder.resolve("hub.lab/keys"), namespaces.getLast());
    host.boot();
    return host;
  }

  /** Gives a site's outermost router the device {@code wan}, which leads to the hub. */
  void connect(LabHost edge, int number, String device, Subnet uplink) throws IOException {
    String near = device + " netns " + hub.namespaces.pid() + " " + UPLINK_END;
    String far = "wan netns " + edge.namespaces.pid() + " " + UPLINK_END;
    if (delayHost == null) {
      hub.shell("ip link add " + near + " type veth peer name " + far);
    } else {
      delayHost.shell(DelayLine.between(number, near, far));
    }
    edge.shell("ip link set wan arp off");
    hub.shell("ip link set " + device + " arp off\n" + uplink.serve(device));
    if (uplink.isIpv6()) {
      hub.shell(FORWARD_IPV6 + "ip addr replace " + HUB_IPV6 + " dev lo");
    }
  }

  /** Kills all that runs in the lab, and deletes its files. Any thread may call it. */
  @Override
  public synchronized void close() throws IOException {
    closed = true;
    // All go even if the wait for one fails or is interrupted.
    for (Namespaces host : namespaces) {
      host.release();
    }
    while (!namespaces.isEmpty()) {
      namespaces.removeLast().awaitGone();
    }
    Files.deleteIfExists(folder);
  }
}
