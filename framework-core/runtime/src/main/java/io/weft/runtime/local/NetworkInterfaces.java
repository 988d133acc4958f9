package io.weft.runtime.local;

import io.weft.ConfigException;
import io.weft.internal.net.LocalAddresses;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The network interfaces that a node may use, and their addresses. It makes no DNS lookup. */
public final class NetworkInterfaces {
  private static final Duration FRESH_FOR = Duration.ofSeconds(2);

  private record Snapshot(
      List<InetAddress> usable,
      Set<InetAddress> all,
      List<InterfaceAddress> subnets,
      Deadline stale) {}

  private final List<Glob> patterns;
  private volatile @Nullable Snapshot snapshot;

  private NetworkInterfaces(List<Glob> patterns) {
    this.patterns = patterns;
  }

  /** Selects the interfaces that match a pattern, or all of them if there is no pattern. */
  static NetworkInterfaces matching(List<String> patterns) throws IOException {
    NetworkInterfaces interfaces = new NetworkInterfaces(patterns.stream().map(Glob::new).toList());
    if (interfaces.limited() && interfaces.addresses().isEmpty()) {
      throw new ConfigException(
          "no interface that is up and has an address matches \"%s\"; this host has %s"
              .formatted(
                  Text.printable(String.join(",", patterns)),
                  NetworkInterface.networkInterfaces()
                      .map(NetworkInterface::getName)
                      .sorted()
                      .collect(Collectors.joining(", "))));
    }
    return interfaces;
  }

  public boolean limited() {
    return !patterns.isEmpty();
  }

  public List<InetAddress> addresses() throws IOException {
    return current().usable();
  }

  /** Returns the addresses as they are at this moment, and not those of a recent listing. */
  public List<InetAddress> refresh() throws IOException {
    snapshot = null;
    return addresses();
  }

  /** Returns whether the user has kept the node to loopback, and so its gateways too. */
  public boolean loopbackOnly() throws IOException {
    return limited() && addresses().stream().allMatch(InetAddress::isLoopbackAddress);
  }

  /** Returns whether any interface of this host has that address. */
  public boolean isOwn(InetAddress address) throws IOException {
    return current().all().contains(address);
  }

  /** Returns whether that address is in the subnet of an interface that may be used. */
  public boolean isOnLink(InetAddress address) throws IOException {
    byte[] bytes = address.getAddress();
    for (InterfaceAddress subnet : current().subnets()) {
      byte[] own = subnet.getAddress().getAddress();
      if (own.length == bytes.length
          && new BigInteger(1, own).xor(new BigInteger(1, bytes)).bitLength()
              <= own.length * Byte.SIZE - subnet.getNetworkPrefixLength()) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether the route to {@code address} leaves by an interface that may be used. */
  public boolean reaches(InetAddress address) throws IOException {
    if (!limited()) {
      return true;
    }
    List<InetAddress> usable = addresses();
    if (usable.stream().noneMatch(own -> own.isLoopbackAddress() == address.isLoopbackAddress())) {
      return false;
    }
    return LocalAddresses.sourceFor(address).filter(usable::contains).isPresent();
  }

  private Snapshot current() throws IOException {
    Snapshot current = snapshot;
    if (current == null || current.stale().expired()) {
      current = list();
      snapshot = current;
    }
    return current;
  }

  private Snapshot list() throws IOException {
    List<InetAddress> usable = new ArrayList<>();
    Set<InetAddress> all = new HashSet<>();
    List<InterfaceAddress> subnets = new ArrayList<>();
    for (NetworkInterface nic : Collections.list(NetworkInterface.getNetworkInterfaces())) {
      subnets.addAll(nic.getInterfaceAddresses());
      for (InetAddress address : Collections.list(nic.getInetAddresses())) {
        all.add(address);
        if (!address.isLinkLocalAddress() && usable(nic)) {
          usable.add(address);
        }
      }
    }
    subnets.removeIf(subnet -> !usable.contains(subnet.getAddress()));
    return new Snapshot(List.copyOf(usable), all, subnets, Deadline.after(FRESH_FOR));
  }

  private boolean usable(NetworkInterface nic) throws SocketException {
    try {
      return nic.isUp() && (!limited() || selected(nic.getName(), nic.isLoopback()));
    } catch (SocketException goneMeanwhile) {
      // This throws in turn if the cause is a lack of descriptors.
      NetworkInterface _ = NetworkInterface.getByName(nic.getName());
      return false;
    }
  }

  /** Loopback answers to {@code lo} also where the system calls it something else. */
  private boolean selected(String name, boolean loopback) {
    return patterns.stream().anyMatch(p -> p.matches(name) || (loopback && p.matches("lo")));
  }
}
