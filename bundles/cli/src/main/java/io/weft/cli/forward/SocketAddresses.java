package io.weft.cli.forward;

import io.weft.internal.text.Text;
import io.weft.trust.HostPortParser;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.charset.StandardCharsets;

/** Parses and formats TCP and Unix socket addresses. Bad text is an illegal argument. */
public final class SocketAddresses {
  private static final String UNIX = "unix:";

  /** The longest path that the JDK puts in Linux's 108 bytes of {@code sun_path}. */
  private static final int MAX_PATH_BYTES = 106;

  private SocketAddresses() {}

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

  /** Reads {@code [HOST:]PORT}, where no host means loopback, or {@code unix:PATH}. */
  public static SocketAddress toListen(String text) {
    return isUnix(text) ? unix(text) : toListenOnTcp(text);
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
          "bad address \"%s\": a socket's path has 1 to %d bytes, not %d; a relative one will do"
              .formatted(Text.printable(text), MAX_PATH_BYTES, bytes));
    }
    return UnixDomainSocketAddress.of(path);
  }

  /** Formats an address in the syntax that the other methods parse. */
  public static String text(SocketAddress address) {
    return address instanceof InetSocketAddress tcp ? Text.hostPort(tcp) : UNIX + address;
  }
}
