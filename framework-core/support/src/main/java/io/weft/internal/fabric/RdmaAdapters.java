package io.weft.internal.fabric;

import io.weft.spi.Host;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The RDMA adapters of this host, as the kernel lists them. */
public final class RdmaAdapters {
  private static final File DEVICES = new File("/sys/class/infiniband");

  private RdmaAdapters() {}

  public static List<String> names() {
    return list(DEVICES);
  }

  /**
   * Returns the names of the network interfaces that a node may use, with their addresses. An
   * adapter counts as one with the interfaces that it carries.
   */
  public static Map<String, List<InetAddress>> interfaces(Host host) throws IOException {
    Map<String, List<InetAddress>> interfaces = new TreeMap<>();
    for (InetAddress address : host.addresses()) {
      NetworkInterface owner = NetworkInterface.getByInetAddress(address);
      if (owner != null) {
        interfaces.computeIfAbsent(owner.getName(), _ -> new ArrayList<>()).add(address);
      }
    }
    return interfaces;
  }

  /** Returns whether a node may use an adapter: if its interfaces are limited, to one on that. */
  public static boolean allows(Host host, String adapter) throws IOException {
    return !host.interfacesLimited()
        || !Collections.disjoint(interfacesOn(adapter), interfaces(host).keySet());
  }

  /** Returns an adapter's ports, as in {@code mlx5_0:1}. */
  public static List<String> ports(String adapter) {
    return list(new File(DEVICES, adapter + "/ports")).stream()
        .map(port -> adapter + ":" + port)
        .toList();
  }

  private static List<String> interfacesOn(String adapter) throws IOException {
    Path softRoceParent = DEVICES.toPath().resolve(adapter).resolve("parent");
    return Files.exists(softRoceParent)
        ? List.of(Files.readString(softRoceParent).strip())
        : list(new File(DEVICES, adapter + "/device/net"));
  }

  /** Returns how many leading bits two addresses share, to find the one in the peer's subnet. */
  public static int sharedBits(byte[] one, byte[] other) {
    if (one.length != other.length) {
      return 0;
    }
    int at = Arrays.mismatch(one, other);
    return at < 0
        ? one.length * Byte.SIZE
        : at * Byte.SIZE + Integer.numberOfLeadingZeros((one[at] ^ other[at]) << 24);
  }

  private static List<String> list(File folder) {
    String[] names = folder.list();
    return names == null ? List.of() : Stream.of(names).sorted().toList();
  }
}
