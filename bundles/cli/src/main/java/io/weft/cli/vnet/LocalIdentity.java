package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.Node;
import io.weft.VirtualAddresses;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Chooses the real address that stands for this node's virtual one, and writes the shim's {@code
 * struct identity}. Each process reads that file when it starts.
 */
final class LocalIdentity {
  /** 127.87.0.2, which stands for the virtual address where no interface's address does. */
  static final Inet4Address LOCAL_ALIAS = VirtualAddresses.fromInt(0x7f570002);

  private static final int FILE_BYTES = 3 * Integer.BYTES + ShimReply.MAX_HOST_NAME + 4;
  private static final int MAX_ADDRESSES = 32;

  /** 192.0.2.1 is for documentation, so only the default route leads there. Nothing is sent. */
  private static final InetSocketAddress ELSEWHERE =
      new InetSocketAddress(VirtualAddresses.fromInt(0xc0000201), 9);

  private final Path file;
  private final Inet4Address virtualAddress;
  private final String hostName;
  private final List<Inet4Address> candidates;
  private volatile Inet4Address real = LOCAL_ALIAS;

  LocalIdentity(Node node, RunFolder folder) throws IOException {
    file = folder.path().resolve("identity");
    virtualAddress = node.virtualAddress();
    hostName = VirtualNetwork.hostName(node.name());
    if (hostName.length() > ShimReply.MAX_HOST_NAME) {
      throw new IOException(
          "the host name %s has more than %s characters; give a shorter --name"
              .formatted(hostName, ShimReply.MAX_HOST_NAME));
    }
    List<Inet4Address> usable = byPreference(node.ports().addresses().stream());
    candidates = usable.isEmpty() ? List.of(LOCAL_ALIAS) : usable;
    use(candidates.getFirst());
  }

  /** Returns the addresses that could be the real one, with that of the default route first. */
  List<Inet4Address> candidates() {
    return candidates;
  }

  Inet4Address real() {
    return real;
  }

  /** Makes one of the candidates the real address, for processes that start from now on. */
  synchronized void use(Inet4Address address) throws IOException {
    Inet4Address shown = address.equals(LOCAL_ALIAS) ? anyInterfaceAddress() : address;
    ByteBuffer bytes = ByteBuffer.allocate(FILE_BYTES);
    bytes.put(virtualAddress.getAddress()).put(address.getAddress()).put(shown.getAddress());
    bytes.put(hostName.getBytes(US_ASCII));
    Path draft = Files.write(file.resolveSibling("identity.new"), bytes.array());
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    real = address;
  }

  /** Programs ignore the loopback interface, so another one must show the virtual address. */
  private static Inet4Address anyInterfaceAddress() throws SocketException {
    List<Inet4Address> all =
        byPreference(NetworkInterface.networkInterfaces().flatMap(NetworkInterface::inetAddresses));
    return all.isEmpty() ? TcpEndpoint.NONE.address() : all.getFirst();
  }

  private static List<Inet4Address> byPreference(Stream<InetAddress> addresses) {
    InetAddress preferred = defaultRouteSource();
    return addresses
        .filter(address -> address instanceof Inet4Address && !address.isLoopbackAddress())
        .map(Inet4Address.class::cast)
        .sorted(
            Comparator.comparing((Inet4Address address) -> !address.equals(preferred))
                .thenComparing(VirtualAddresses::toInt, Integer::compareUnsigned))
        .limit(MAX_ADDRESSES)
        .toList();
  }

  private static InetAddress defaultRouteSource() {
    try (DatagramSocket probe = new DatagramSocket(null)) {
      probe.connect(ELSEWHERE);
      return probe.getLocalAddress();
    } catch (SocketException noRoute) {
      return LOCAL_ALIAS;
    }
  }
}
