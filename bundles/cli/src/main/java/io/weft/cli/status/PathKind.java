package io.weft.cli.status;

import io.weft.PeerPath;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** What a driver means for an operator, from the best to the worst. */
enum PathKind {
  LOCAL,
  FABRIC,
  DIRECT,
  /** That of a plug-in. */
  OTHER,
  GATEWAY,
  RELAY;

  static PathKind of(PeerPath path) {
    return switch (path.driver()) {
      case "shm", "unix" -> LOCAL;
      case "rdma", "ucx", "ofi" -> FABRIC;
      case "tcp", "reverse", "splice" -> DIRECT;
      case "socks", "http-proxy", "ssh" -> GATEWAY;
      case "relay" -> RELAY;
      default -> OTHER;
    };
  }

  /** Returns counts to add to. An alert needs a series that is there while it is zero. */
  static Map<String, Long> zeroCounts() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (PathKind kind : values()) {
      counts.put(kind.toString(), 0L);
    }
    return counts;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
