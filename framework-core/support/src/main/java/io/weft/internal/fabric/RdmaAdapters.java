package io.weft.internal.fabric;

import io.weft.spi.Host;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The fabric adapters of this host, as the kernel lists them. */
public final class RdmaAdapters {
  private static final File DEVICES = new File("/sys/class/infiniband");
  private static final File SLINGSHOT_DEVICES = new File("/sys/class/cxi");

  private RdmaAdapters() {}

  /** Returns those of the kernel's RDMA subsystem: InfiniBand, RoCE, iWARP, EFA and Omni-Path. */
  public static List<String> names() {
    return list(DEVICES);
  }

  /** Returns the Slingshot adapters, which only libfabric drives. */
  public static List<String> slingshot() {
    return list(SLINGSHOT_DEVICES);
  }

  /** Returns the adapters of every kind. */
  public static List<String> all() {
    return Stream.concat(names().stream(), slingshot().stream()).toList();
  }

  /** Returns one of the kernel's attributes of an adapter, such as {@code ports/1/rate}. */
  public static Optional<String> attribute(String adapter, String path) {
    try {
      return Optional.of(Files.readString(new File(folder(adapter), path).toPath()).strip())
          .filter(text -> !text.isEmpty());
    } catch (IOException thisKindHasNone) {
      return Optional.empty();
    }
  }

  /** Returns the whole Gbit/s of an adapter's fastest port, or 0 if the kernel does not say. */
  public static int gigabits(String adapter) {
    return list(new File(folder(adapter), "ports")).stream()
        .flatMap(port -> attribute(adapter, "ports/" + port + "/rate").stream())
        .map(rate -> rate.split("\\D", 2)[0])
        .mapToInt(digits -> digits.isEmpty() ? 0 : Integer.parseInt(digits))
        .max()
        .orElse(0);
  }

  private static File folder(String adapter) {
    File slingshot = new File(SLINGSHOT_DEVICES, adapter);
    return slingshot.exists() ? slingshot : new File(DEVICES, adapter);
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

  /** Returns the network interfaces of the same device, or the one that Soft-RoCE runs on. */
  static List<String> interfacesOn(String adapter) {
    return attribute(adapter, "parent")
        .map(List::of)
        .orElseGet(() -> list(new File(folder(adapter), "device/net")));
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
