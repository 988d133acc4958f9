package io.weft.internal.net;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The destinations that do not go through a proxy, in the form of {@code no_proxy}. Nothing is
 * looked up, so a name matches only names and an address only addresses. Other programs read the
 * same variable, so an entry that makes no sense here matches nothing.
 */
public final class NoProxyList {
  /** The name of the setting that holds such a list. */
  public static final String SETTING = "direct";

  private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):([0-9]{1,5})");
  private static final Pattern NETWORK = Pattern.compile("(.*)/([0-9]{1,3})");

  private final String[] entries;

  /** Reads entries that are separated by commas or spaces. */
  public NoProxyList(String text) {
    entries = text.toLowerCase(Locale.ROOT).split("[,\\s]+", -1);
  }

  public boolean contains(InetSocketAddress destination) {
    String host = destination.getHostString().toLowerCase(Locale.ROOT);
    for (String entry : entries) {
      Matcher withPort = WITH_PORT.matcher(entry);
      if (withPort.matches()
          ? Integer.parseInt(withPort.group(2)) == destination.getPort()
              && matches(withPort.group(1), host)
          : matches(entry, host)) {
        return true;
      }
    }
    return false;
  }

  private static boolean matches(String entry, String host) {
    if (entry.equals("*")) {
      return true;
    }
    return literal(host)
        .map(address -> inNetwork(entry, address.getAddress()))
        .orElseGet(() -> inDomain(entry, host));
  }

  private static boolean inDomain(String entry, String host) {
    String domain = entry.replaceAll("^\\*?\\.|\\.$", "");
    return !domain.isEmpty() && ("." + host.replaceAll("\\.$", "")).endsWith("." + domain);
  }

  private static boolean inNetwork(String entry, byte[] address) {
    Matcher network = NETWORK.matcher(entry);
    boolean hasPrefix = network.matches();
    int hostBits = hasPrefix ? Byte.SIZE * address.length - Integer.parseInt(network.group(2)) : 0;
    return hostBits >= 0
        && literal(hasPrefix ? network.group(1) : entry)
            .map(InetAddress::getAddress)
            .filter(base -> base.length == address.length)
            .filter(
                base ->
                    new BigInteger(1, base).xor(new BigInteger(1, address)).bitLength() <= hostBits)
            .isPresent();
  }

  /** Returns the address that {@code host} spells out, or nothing if it is a name. */
  public static Optional<InetAddress> literal(String host) {
    try {
      return Optional.of(InetAddress.ofLiteral(host));
    } catch (IllegalArgumentException aName) {
      return Optional.empty();
    }
  }
}
