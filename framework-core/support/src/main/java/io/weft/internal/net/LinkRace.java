package io.weft.internal.net;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** {@link HappyEyeballs} for links, with an error that lists why each named candidate failed. */
public final class LinkRace {
  private final HappyEyeballs<Link> race;
  private final Map<String, Supplier<String>> reasons = new LinkedHashMap<>();

  public LinkRace(Duration headStart, Deadline deadline) {
    race =
        new HappyEyeballs<>(
            headStart,
            deadline,
            Thread.ofVirtual().name("weft-dial").factory(),
            Resources::closeQuietly);
  }

  /** Creates a race between the addresses of one host. */
  public static LinkRace ofAddresses(Deadline deadline) {
    // Longer than a round trip within a site, and short against a dead interface's timeout.
    return new LinkRace(Duration.ofMillis(100), deadline);
  }

  public void add(String name, HappyEyeballs.Connector<Link> connector) {
    HappyEyeballs.Attempt attempt = race.add(connector);
    reasons.put(name, () -> attempt.failure().map(Text::reason).orElse("no answer in time"));
  }

  /** Adds an address. If there is a reason not to dial it, it only appears in the error. */
  public void add(
      InetSocketAddress address, Optional<String> whyNot, HappyEyeballs.Connector<Link> connector) {
    if (whyNot.isPresent()) {
      reasons.put(Text.hostPort(address), () -> "not dialled: " + whyNot.get());
    } else {
      add(Text.hostPort(address), connector);
    }
  }

  /** Returns the first link, or throws {@link ConnectException} with each candidate's reason. */
  public Link run() throws IOException {
    return run((name, reason) -> name + " (" + reason + ")");
  }

  /** Does the same, with {@code format} to combine a candidate's name and reason. */
  Link run(BinaryOperator<String> format) throws IOException {
    Optional<Link> link = race.run();
    if (link.isPresent()) {
      return link.get();
    }
    throw new ConnectException(
        reasons.entrySet().stream()
            .map(entry -> format.apply(entry.getKey(), entry.getValue().get()))
            .collect(Collectors.joining(", ")));
  }
}
