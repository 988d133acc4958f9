package io.weft.cli.forward;

import io.weft.internal.text.Text;
import io.weft.trust.HostPortParser;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Parses and formats TCP and Unix socket addresses. Bad text is an illegal argument. */
public final class SocketAddresses {
  private static final String UNIX = "unix:";

  /** The longest path that the JDK puts in Linux's 108 bytes of {@code sun_path}. */
  private static final int MAX_PATH_BYTES = 106;

  private static final String LOCALHOST = "localhost";

  /** What {@code localhost} stands for. */
  static final List<InetAddress> LOOPBACKS =
      List.of(InetAddress.ofLiteral("127.0.0.1"), InetAddress.ofLiteral("::1"));

  private SocketAddresses() {}

  static boolean isLocalhost(InetSocketAddress address) {
    return address.getHostString().equalsIgnoreCase(LOCALHOST);
  }

  /**
   * Returns the loopback addresses that an address stands for, with no name look-up.
   *
   * @throws UnknownHostException if it is neither {@code localhost} nor a loopback address
   */
  static List<InetAddress> loopbacksOf(InetSocketAddress address) throws UnknownHostException {
    if (!isLoopback(address)) {
      throw new UnknownHostException(address.getHostString() + " is not a loopback address");
    }
    return isLocalhost(address)
        ? LOOPBACKS
        : List.of(InetAddress.ofLiteral(address.getHostString()));
  }

  /** Returns whether an address is {@code localhost} or a loopback literal, with no look-up. */
  public static boolean isLoopback(InetSocketAddress address) {
    try {
      return isLocalhost(address)
          || InetAddress.ofLiteral(address.getHostString()).isLoopbackAddress();
    } catch (IllegalArgumentException aName) {
      return false;
    }
  }

  /** Reads {@code [HOST:]PORT}, which it leaves unresolved, or {@code unix:PATH}. */
  public static SocketAddress toDial(String text) {
    return isUnix(text)
        ? unix(text)
        : HostPortParser.parse(text.strip().replaceFirst("^:?([0-9]+)$", "localhost:$1"));
  }

  private static boolean isUnix(String text) {
    if (!text.contains(":") && (text.contains("/") || text.endsWith(".sock"))) {
      throw new IllegalArgumentException(
          "bad address \"%1$s\": for a Unix socket, write unix:%1$s"
              .formatted(Text.printable(text)));
    }
    return text.startsWith(UNIX);
  }

  /** Reads {@code [HOST:]PORT}, where no host means {@code localhost}, or {@code unix:PATH}. */
  public static SocketAddress toListen(String text) {
    if (isUnix(text)) {
      return unix(text);
    }
    String port = text.strip().replaceFirst("(?i)^localhost:", ":");
    return port.matches(":?[0-9]+")
        ? localhost(toListenOnTcp(port).getPort())
        : toListenOnTcp(text);
  }

  /** Returns 127.0.0.1 under the name {@code localhost}, whatever the host's resolver says. */
  static InetSocketAddress localhost(int port) {
    try {
      byte[] loopback = LOOPBACKS.getFirst().getAddress();
      return new InetSocketAddress(InetAddress.getByAddress(LOCALHOST, loopback), port);
    } catch (UnknownHostException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Parses {@code [HOST:]PORT}, where no host means loopback. */
  public static InetSocketAddress toListenOnTcp(String text) {
    return HostPortParser.parseListen(text.strip().replaceFirst("^:?([0-9]+)$", "127.0.0.1:$1"));
  }

  private static UnixDomainSocketAddress unix(String text) {
    String path = text.substring(UNIX.length());
    int bytes = path.getBytes(StandardCharsets.UTF_8).length;
    if (bytes == 0 || bytes > MAX_PATH_BYTES) {
      throw new IllegalArgumentException(
          "bad address \"%s\": a socket's path has 1 to %s bytes, not %s; a relative one will do"
              .formatted(Text.printable(text), MAX_PATH_BYTES, bytes));
    }
    return UnixDomainSocketAddress.of(path);
  }

  /** Formats an address in the syntax that the other methods parse. */
  public static String text(SocketAddress address) {
    return address instanceof InetSocketAddress tcp ? Text.hostPort(tcp) : UNIX + address;
  }
}
