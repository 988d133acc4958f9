package io.weft.sockets;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Node;
import io.weft.NodeName;
import io.weft.internal.codec.Sha256;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Host names of the form {@code NAME.SITE.weft}, and the synthetic IP addresses for them.
 *
 * <p>A synthetic address is a hash of the name in {@code ff01::/16}. That is multicast within one
 * interface, so a TCP socket can neither bind it nor send a packet to it.
 */
public final class GridNames {
  private static final String SUFFIX = ".weft";
  private static final int ADDRESS_BYTES = 16;
  private static final int MAX_REMEMBERED = 16_384;

  /** The name of each synthetic address, least recently used first. Guarded by itself. */
  private static final LinkedHashMap<InetAddress, String> NAMES =
      new LinkedHashMap<>(16, 0.75f, true);

  private GridNames() {}

  /** Tells whether {@code host} ends in {@code .weft}, well-formed or not. */
  public static boolean isGridName(String host) {
    return plain(host).endsWith(SUFFIX);
  }

  /** Returns a node's {@code NAME.SITE.weft}. */
  public static String host(Node node) {
    return node.name() + SUFFIX;
  }

  private static String plain(String host) {
    return (host.endsWith(".") ? host.substring(0, host.length() - 1) : host)
        .toLowerCase(Locale.ROOT);
  }

  /** Returns the {@code NAME.SITE} of a grid name. */
  static String node(String host) throws UnknownHostException {
    String name = plain(host);
    try {
      return NodeName.parse(name.substring(0, name.length() - SUFFIX.length())).toString();
    } catch (IllegalArgumentException e) {
      throw SocketExceptions.withCause(new UnknownHostException(host + ": " + e.getMessage()), e);
    }
  }

  /** Returns the {@code NAME.SITE} that an address means, or null if it is not on the grid. */
  static @Nullable String node(InetSocketAddress address) throws UnknownHostException {
    String host = address.getHostString();
    if (isGridName(host)) {
      return node(host);
    }
    return address.isUnresolved() || !isSynthetic(address.getAddress().getAddress())
        ? null
        : node(nameOf(address.getAddress().getAddress()));
  }

  /** Makes an address as its constructor does, but never looks up a grid name. */
  static InetSocketAddress address(@Nullable String host, int port) {
    if (host == null) {
      return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }
    return isGridName(host)
        ? InetSocketAddress.createUnresolved(host, port)
        : new InetSocketAddress(host, port);
  }

  /** Returns the synthetic address of a {@code NAME.SITE}. Its host name is the grid name. */
  static InetAddress syntheticAddress(String node) throws UnknownHostException {
    byte[] bytes = Sha256.create().digest(node.getBytes(UTF_8));
    bytes[0] = (byte) 0xff;
    bytes[1] = 1;
    InetAddress address =
        InetAddress.getByAddress(node + SUFFIX, Arrays.copyOf(bytes, ADDRESS_BYTES));
    synchronized (NAMES) {
      NAMES.put(address, node + SUFFIX);
      if (NAMES.size() > MAX_REMEMBERED) {
        NAMES.pollFirstEntry();
      }
    }
    return address;
  }

  static boolean isSynthetic(byte[] address) {
    return address.length == ADDRESS_BYTES && address[0] == (byte) 0xff && address[1] == 1;
  }

  /** Returns the grid name of a synthetic address. */
  static String nameOf(byte[] synthetic) throws UnknownHostException {
    InetAddress address = InetAddress.getByAddress(synthetic);
    String name;
    synchronized (NAMES) {
      name = NAMES.get(address);
    }
    if (name == null) {
      throw new UnknownHostException(
          address.getHostAddress() + " stands for no node known here: use NAME.SITE.weft");
    }
    return name;
  }
}
