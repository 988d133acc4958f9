package io.weft.trust;

import io.weft.internal.text.Text;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads TCP addresses as people write them. An IPv6 host is in brackets: {@code [::1]:7400}. */
public final class HostPortParser {
  private static final int MAX_PORT = 65_535;
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:(?:\\[(?<v6>[0-9A-Fa-f]{0,4}:[0-9A-Fa-f:.]{1,44}(?:%[\\w.-]{1,32})?)]"
              + "|(?<host>\\w[\\w.-]{0,252}))?:)?(?<port>[0-9]{1,5})");

  private HostPortParser() {}

  /**
   * Reads {@code HOST:PORT}, and leaves it unresolved.
   *
   * @throws IllegalArgumentException for anything else
   */
  public static InetSocketAddress parse(String hostPort) {
    String expected = "HOST:PORT with a port from 1 to 65535, as in login:7400 or [::1]:7400";
    InetSocketAddress address = split(hostPort, expected);
    if (address.getHostString().isEmpty() || address.getPort() == 0) {
      throw bad(hostPort, expected);
    }
    return address;
  }

  /**
   * Reads {@code ADDR:PORT}, or for every interface {@code :PORT} or {@code PORT}, and resolves it.
   * Port 0 stands for any free one.
   *
   * @throws IllegalArgumentException for anything else, or an unknown host
   */
  public static InetSocketAddress parseListen(String optionalHostPort) {
    InetSocketAddress address =
        split(optionalHostPort, "[ADDR]:PORT with a port up to 65535, as in :7400 or [::1]:7400");
    if (address.getHostString().isEmpty()) {
      return new InetSocketAddress(address.getPort());
    }
    InetSocketAddress resolved = new InetSocketAddress(address.getHostString(), address.getPort());
    if (resolved.isUnresolved()) {
      throw bad(optionalHostPort, "a name or address of this machine");
    }
    return resolved;
  }

  private static InetSocketAddress split(String text, String expected) {
    Matcher matcher = ADDRESS.matcher(text.strip());
    if (!matcher.matches() || Integer.parseInt(matcher.group("port")) > MAX_PORT) {
      throw bad(text, expected);
    }
    String host = matcher.group("v6") != null ? matcher.group("v6") : matcher.group("host");
    return InetSocketAddress.createUnresolved(
        host == null ? "" : host, Integer.parseInt(matcher.group("port")));
  }

  private static IllegalArgumentException bad(String text, String expected) {
    return new IllegalArgumentException(
        "bad address \"" + Text.printable(text) + "\": expected " + expected);
  }
}
