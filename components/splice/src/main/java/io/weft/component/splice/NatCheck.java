package io.weft.component.splice;

import static io.weft.Finding.Level.NOTE;
import static io.weft.Finding.Level.OK;

import io.weft.Finding;
import io.weft.internal.net.AddressRanges;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import java.io.IOException;
import java.util.List;

/**
 * Reports the type of NAT for {@code weft doctor}, from one {@link NatMapping}. That shows only the
 * mapping towards the rendezvous: not what other destinations see, or what a firewall admits.
 */
final class NatCheck {
  private NatCheck() {}

  static List<Finding> examine(Host host, Deadline deadline) {
    if (host.gateway().isPresent()) {
      return List.of(
          new Finding("nat", NOTE, "unknown: the rendezvous sees only the gateway"),
          new Finding("splice", NOTE, "not used behind a gateway"));
    }
    try (NatMapping mapping = NatMapping.observe(host, deadline)) {
      return classify(mapping);
    } catch (IOException reportedAsTheWayToTheRendezvous) {
      return List.of(new Finding("nat", NOTE, "unknown: the rendezvous did not say what it sees"));
    }
  }

  private static List<Finding> classify(NatMapping mapping) {
    if (AddressRanges.isPrivate(mapping.observed().getAddress())) {
      return List.of(
          new Finding("nat", NOTE, "unknown: the rendezvous sees this host at a private address"),
          new Finding("splice", NOTE, "only with nodes on the private network of the rendezvous"));
    }
    if (mapping.local().equals(mapping.observed())) {
      return spliceable("none on the way to the rendezvous; there may still be a firewall");
    }
    String seen =
        Text.hostPort(mapping.local()) + " came out as " + Text.hostPort(mapping.observed());
    if (!mapping.portChanged()) {
      return spliceable("keeps ports: " + seen);
    }
    return List.of(
        new Finding("nat", NOTE, "changes ports, so it is probably symmetric: " + seen),
        new Finding(
            "splice",
            NOTE,
            "will probably fail, which leaves the relay for peers with no open port"));
  }

  private static List<Finding> spliceable(String kind) {
    return List.of(
        new Finding("nat", OK, kind),
        new Finding("splice", OK, "the rendezvous sees the port that this host dials from"));
  }
}
