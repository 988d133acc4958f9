package io.weft.cli.setup;

import io.weft.internal.text.Text;
import io.weft.trust.HostPortParser;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The results of one step on the SSH host, among whatever its login scripts have printed. */
record RemoteFacts(List<String> lines) {
  private static final String MARK = "weft-setup ";
  private static final int MAX_ADDRESSES = 8;

  static RemoteFacts parse(String output) {
    return new RemoteFacts(output.lines().filter(line -> line.startsWith(MARK)).toList());
  }

  private Stream<String> all(String name) {
    String prefix = MARK + name + " ";
    return lines.stream()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()));
  }

  Optional<String> find(String name) {
    return all(name).findFirst();
  }

  boolean is(String name, String value) {
    return all(name).anyMatch(value::equals);
  }

  String get(String name) throws IOException {
    return find(name).orElseThrow(() -> new IOException("the SSH host did not report its " + name));
  }

  /**
   * Returns where other nodes may find the rendezvous: at its node's name, or else at an address.
   * Private IPv4 addresses come first, since compute nodes are usually on such a network.
   */
  List<InetSocketAddress> rendezvous() {
    Optional<InetSocketAddress> bound = find("bound").flatMap(RemoteFacts::address);
    if (bound.isEmpty()) {
      return List.of();
    }
    if (literal(bound.get().getHostString()).filter(InetAddress::isAnyLocalAddress).isEmpty()) {
      return List.of(bound.get());
    }
    int port = bound.get().getPort();
    List<InetSocketAddress> found = new ArrayList<>();
    find("node").flatMap(name -> address(name + ":" + port)).ifPresent(found::add);
    all("address")
        .flatMap(text -> literal(text).stream())
        .sorted(
            Comparator.comparing((InetAddress each) -> !(each instanceof Inet4Address))
                .thenComparing(each -> !each.isSiteLocalAddress()))
        .flatMap(each -> address(Text.hostPort(new InetSocketAddress(each, port))).stream())
        .forEach(found::add);
    return found.stream().distinct().limit(MAX_ADDRESSES).toList();
  }

  private static Optional<InetSocketAddress> address(String hostPort) {
    try {
      return Optional.of(HostPortParser.parse(hostPort));
    } catch (IllegalArgumentException unusable) {
      return Optional.empty();
    }
  }

  private static Optional<InetAddress> literal(String text) {
    try {
      return Optional.of(InetAddress.ofLiteral(text));
    } catch (IllegalArgumentException unusable) {
      return Optional.empty();
    }
  }
}
