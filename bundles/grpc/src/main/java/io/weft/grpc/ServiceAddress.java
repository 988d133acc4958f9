package io.weft.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.NodeName;
import io.weft.internal.text.Text;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A service of a node, which is written {@code weft:///NAME.SITE/SERVICE}. */
final class ServiceAddress extends SocketAddress {
  static final String SCHEME = "weft";

  private static final long serialVersionUID = 1;
  private static final int MAX_SERVICE_CHARS = 128;

  final String node;
  final String service;

  /** Checks both parts. The node may be a bare name, which stands for one in the caller's site. */
  ServiceAddress(String node, String service) {
    this.node =
        node.contains(".") ? NodeName.parse(node).toString() : NodeName.label("node name", node);
    this.service = service;
    if (service.isEmpty()
        || service.length() > MAX_SERVICE_CHARS
        || service.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          "bad service: expected 1 to 128 characters, none of them a control character");
    }
  }

  static ServiceAddress parse(String target) {
    URI uri;
    try {
      uri = new URI(target);
    } catch (URISyntaxException e) {
      throw malformed(target, e.getReason());
    }
    String path = uri.getPath();
    int slash = path == null ? -1 : path.indexOf('/', 1);
    if (path == null
        || slash < 0
        || !SCHEME.equalsIgnoreCase(uri.getScheme())
        || uri.getRawAuthority() != null
        || uri.getRawQuery() != null
        || uri.getRawFragment() != null) {
      throw malformed(target, "expected weft:///NAME.SITE/SERVICE");
    }
    try {
      return new ServiceAddress(path.substring(1, slash), path.substring(slash + 1));
    } catch (IllegalArgumentException e) {
      throw malformed(target, Text.reason(e));
    }
  }

  private static IllegalArgumentException malformed(String target, String why) {
    return new IllegalArgumentException("bad gRPC target \"" + target + "\": " + why);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ServiceAddress that
        && node.equals(that.node)
        && service.equals(that.service);
  }

  @Override
  public int hashCode() {
    return Objects.hash(node, service);
  }

  @Override
  public String toString() {
    return SCHEME + ":///" + node + "/" + URLEncoder.encode(service, UTF_8).replace("+", "%20");
  }
}
