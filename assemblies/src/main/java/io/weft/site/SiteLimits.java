package io.weft.site;

import io.weft.Access;
import io.weft.NodeName;
import io.weft.internal.text.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * What the {@code <forbid>}, {@code <require>} and {@code <limit>} of one file rule out. Each
 * element of a list comes from one {@code <limit>}, and all of them must hold.
 */
record SiteLimits(
    Set<String> forbidden,
    boolean encryption,
    List<Set<String>> components,
    List<PeerPatterns> peers,
    List<List<Glob>> services) {
  static final SiteLimits NONE = new SiteLimits(Set.of(), false, List.of(), List.of(), List.of());

  private static final Set<String> DIAGNOSTIC_SERVICES =
      Set.of("weft.ping", "weft.perf", "weft.why", "weft.direct");

  boolean restrictsComponents() {
    return !forbidden.isEmpty() || !components.isEmpty();
  }

  boolean forbidsComponent(String name) {
    for (Set<String> listed : components) {
      if (!listed.contains(name)) {
        return true;
      }
    }
    return forbidden.contains(name);
  }

  /** A node may always reach itself. */
  boolean forbidsPeer(NodeName peer, NodeName self) {
    for (PeerPatterns listed : peers) {
      if (!listed.matches(peer, self.site()) && !peer.equals(self)) {
        return true;
      }
    }
    return false;
  }

  /**
   * The diagnostic services lead to no program or file, so a list need not name them. A shell leads
   * to everything, so no pattern stands for {@code exec}.
   */
  boolean forbidsService(String service) {
    boolean exec = service.equals(Access.Exec.SERVICE) || service.equals(Access.Exec.BULK_SERVICE);
    for (List<Glob> listed : services) {
      if (exec
          ? !listed.contains(new Glob(Access.Exec.SERVICE))
          : listed.stream().noneMatch(glob -> glob.matches(service))) {
        return !DIAGNOSTIC_SERVICES.contains(service);
      }
    }
    return false;
  }

  List<String> describe() {
    List<String> lines = new ArrayList<>();
    if (!forbidden.isEmpty()) {
      lines.add("forbid components " + ErrorPhrases.list(forbidden));
    }
    if (encryption) {
      lines.add("require encryption");
    }
    components.forEach(listed -> lines.add("limit components to " + ErrorPhrases.list(listed)));
    peers.forEach(listed -> lines.add("limit peers to " + listed));
    for (List<Glob> listed : services) {
      lines.add(
          "limit services to " + ErrorPhrases.list(listed.stream().map(Glob::pattern).toList()));
    }
    return lines;
  }
}
