package io.weft.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.text.Text;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A proxy as people write it: {@code [SCHEME://][USER:PASSWORD@]HOST:PORT}.
 *
 * @param scheme in lower case, or empty
 * @param password empty if there is none
 * @param address unresolved
 */
public record ProxyUrl(
    String scheme, Optional<String> user, String password, InetSocketAddress address) {
  public static final String HIDDEN = "***";

  private static final int MAX_CHARS = 4096;
  private static final int MAX_PORT = 65_535;
  private static final int HTTP_PORT = 80;
  private static final int SOCKS_PORT = 1080;

  /** The last {@code @} ends the password, so only a {@code %} in it needs an escape. */
  private static final Pattern FORM =
      Pattern.compile(
          "(?:(?<scheme>[A-Za-z][A-Za-z0-9]{0,15})://)?"
              + "(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?:\\[(?<v6>[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)]|(?<host>\\w[\\w.-]{0,252}))"
              + "(?::(?<port>[0-9]{1,5}))?/?");

  /** Parses a proxy address. With a scheme the port may be left out, as in any URL. */
  public static Optional<ProxyUrl> parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (text.length() > MAX_CHARS || !parts.matches()) {
      return Optional.empty();
    }
    String scheme = part(parts, "scheme").toLowerCase(Locale.ROOT);
    int usualPort = scheme.isEmpty() ? 0 : scheme.startsWith("socks") ? SOCKS_PORT : HTTP_PORT;
    int port = parts.group("port") == null ? usualPort : Integer.parseInt(parts.group("port"));
    if (port == 0 || port > MAX_PORT) {
      return Optional.empty();
    }
    return Optional.of(
        new ProxyUrl(
            scheme,
            Optional.ofNullable(parts.group("user")).map(ProxyUrl::unescape),
            unescape(part(parts, "password")),
            InetSocketAddress.createUnresolved(part(parts, "v6") + part(parts, "host"), port)));
  }

  /** Returns {@code text}, well formed or not, without anything that may be a password. */
  public static String mask(String text) {
    int at = text.lastIndexOf('@');
    if (parse(text).isEmpty()) {
      return text.matches("[\\w.-]*(:[0-9]*)?") ? text : HIDDEN;
    }
    String scheme =
        text.matches("[A-Za-z0-9]+://.*") ? text.substring(0, text.indexOf('/') + 2) : "";
    return at < 0 ? text : scheme + HIDDEN + text.substring(at);
  }

  /** Shows neither the user nor the password. */
  @Override
  public String toString() {
    return Text.hostPort(address);
  }

  private static String part(Matcher parts, String name) {
    String part = parts.group(name);
    return part == null ? "" : part;
  }

  /** A plus sign, and a percent sign that starts no escape, stand for themselves. */
  private static String unescape(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?![0-9A-Fa-f]{2})", "%25").replace("+", "%2B"), UTF_8);
  }
}
