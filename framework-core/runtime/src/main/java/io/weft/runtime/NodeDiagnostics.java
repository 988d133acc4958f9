package io.weft.runtime;

import static io.weft.Finding.Level.NOTE;
import static io.weft.Finding.Level.OK;
import static io.weft.Finding.Level.PROBLEM;
import static io.weft.Finding.Level.WARNING;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.Finding;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.runtime.bootstrap.ComponentHosts;
import io.weft.runtime.bootstrap.RendezvousLink;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.OsgiComponentRegistry;
import io.weft.site.SiteFiles;
import io.weft.spi.Assembly;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Keyring;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the checks of {@code weft doctor}. It never registers, so it takes no node name. */
final class NodeDiagnostics {
  private static final Duration COMPONENT_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration ANSWER_TIME = Duration.ofSeconds(10);
  private static final Duration NOTABLE_SKEW = Duration.ofMinutes(1);

  /** Tickets are backdated by this much, so with more a new one is refused. */
  private static final Duration HARMFUL_SKEW = Duration.ofMinutes(10);

  private final NodeConfig config;
  private final OsgiComponentRegistry registry;
  private final List<Finding> findings = new ArrayList<>();

  NodeDiagnostics(NodeConfig config, OsgiComponentRegistry registry) {
    this.config = config;
    this.registry = registry;
  }

  List<Finding> run() {
    LocalNode local = configure().orElse(null);
    if (local == null) {
      add("rendezvous", NOTE, "not tried, because of the problem above");
      examineComponents(null);
      return List.copyOf(findings);
    }
    ComponentHosts hosts = new ComponentHosts(local);
    try {
      examineRendezvous(local, hosts);
      examineComponents(hosts);
    } finally {
      hosts.close();
    }
    return List.copyOf(findings);
  }

  /** An expired ticket does not stop the checks, since the clock check may explain it. */
  private Optional<LocalNode> configure() {
    Optional<Ticket> ticket = attempt("ticket", () -> Ticket.load(config.ticket()));
    ticket.ifPresent(this::examineTicket);
    Optional<NodeName> name =
        ticket
            .filter(found -> found.credential().role() == Role.NODE)
            .flatMap(found -> attempt("name", () -> found.chooseName(config.name())));
    Optional<SiteFiles> site = attempt("site-file", this::readSite);
    if (ticket.isEmpty() || name.isEmpty() || site.isEmpty()) {
      return Optional.empty();
    }
    return attempt(
        "options",
        () ->
            LocalNode.configure(
                config, registry, new Keyring(ticket.get()), name.get(), site.get()));
  }

  private void examineTicket(Ticket ticket) {
    try {
      ticket.checkUsable(Role.NODE);
      ticket
          .expiryWarning()
          .ifPresentOrElse(
              warning -> add("ticket", WARNING, warning),
              () -> add("ticket", OK, ticket + ", valid until " + ticket.credential().expires()));
    } catch (ConfigException e) {
      add("ticket", PROBLEM, Text.reason(e));
    }
  }

  private SiteFiles readSite() throws ConfigException {
    SiteFiles site = SiteFiles.of(config, registry);
    site.policyFiles().forEach(file -> add("policy", OK, file.toString()));
    add(
        "site-file",
        OK,
        config.siteFile().map(Object::toString).orElse("none, so the built-in rules apply"));
    return site;
  }

  /**
   * Checks that the rendezvous can be reached, and compares this host's clock with the server's.
   */
  private void examineRendezvous(LocalNode local, ComponentHosts hosts) {
    attempt("rendezvous", () -> measureClockSkew(local, hosts))
        .ifPresentOrElse(
            this::examineClock,
            () -> add("clock", NOTE, "not compared, since the rendezvous gave no time"));
  }

  /** Returns by how much the local clock is ahead. */
  private Duration measureClockSkew(LocalNode local, ComponentHosts hosts) throws IOException {
    long start = System.nanoTime();
    RendezvousLink dialled = hosts.dialer().find();
    Duration connect = Duration.ofNanos(System.nanoTime() - start);
    BootstrapMessage.Observed observed = observe(dialled);
    Duration ahead = Duration.between(observed.serverTime(), Instant.now());
    InetAddress seenAt = observed.address().getAddress();
    hosts.dialer().setObservedAddress(seenAt);
    add(
        "rendezvous",
        OK,
        "%s by %s in %s ms; it sees this node at %s"
            .formatted(
                Text.hostPort(dialled.address()),
                way(local, hosts, dialled.address()),
                connect.toMillis(),
                seenAt.getHostAddress()));
    return ahead;
  }

  private static BootstrapMessage.Observed observe(RendezvousLink dialled) throws IOException {
    Deadline deadline = Deadline.after(ANSWER_TIME);
    String reason;
    try (BlockingLink link = new BlockingLink(dialled.link(), "the connection")) {
      link.write(FrameReader.frame(new BootstrapMessage.Observe().encode()), deadline);
      BootstrapMessage answer = BootstrapMessage.decode(new FrameReader(link).read(deadline));
      if (answer instanceof BootstrapMessage.Observed observed) {
        return observed;
      }
      reason = answer instanceof BootstrapMessage.Refused no ? no.reason() : "an unknown answer";
    } catch (IOException e) {
      reason = Text.reason(e);
    }
    throw new IOException(
        "the rendezvous at %s was reached, but did not serve this ticket (%s); check the ticket and both clocks, and see the rendezvous's log"
            .formatted(Text.hostPort(dialled.address()), reason));
  }

  /** A gateway's first setting says where it is. */
  private static String way(LocalNode local, ComponentHosts hosts, InetSocketAddress address)
      throws IOException {
    Assembly stack = local.site().bootstrap(address);
    ComponentProvider driver = local.registry().require(stack.driver().component());
    if (!local.site().gateways().contains(driver.name())) {
      return stack.toString();
    }
    Attribute hop = driver.descriptor.settings().getFirst();
    return stack + " through " + hop.shown(hosts.viewFor(driver).settings().text(hop.name()));
  }

  private void examineClock(Duration ahead) {
    String skew =
        String.format(
            Locale.ROOT,
            "%.1f s %s the rendezvous's",
            ahead.abs().toMillis() / 1000.0,
            ahead.isNegative() ? "behind" : "ahead of");
    if (ahead.abs().compareTo(NOTABLE_SKEW) < 0) {
      add("clock", OK, skew);
    } else {
      add(
          "clock",
          ahead.abs().compareTo(HARMFUL_SKEW) < 0 ? WARNING : PROBLEM,
          "%s, and from %s s on new tickets are refused; set the clock that is wrong, as with NTP"
              .formatted(skew, HARMFUL_SKEW.toSeconds()));
    }
  }

  private void examineComponents(@Nullable ComponentHosts hosts) {
    Engine.Inventory inventory = registry.inventory();
    for (Engine.Installed component : inventory.components()) {
      String name = component.descriptor().name();
      Optional<String> whyUnused = component.whyUnused();
      if (whyUnused.isPresent()) {
        add(name, NOTE, component.bundle() + " is not used: " + whyUnused.get());
        continue;
      }
      List<Finding> found =
          hosts == null ? List.of() : attempt(name, () -> examine(name, hosts)).orElse(null);
      if (found != null) {
        found.forEach(finding -> add(finding.subject(), finding.level(), finding.text()));
        if (found.stream().noneMatch(finding -> finding.subject().equals(name))) {
          add(name, NOTE, "installed");
        }
      }
    }
    for (String problem : inventory.problems()) {
      add("plug-ins", PROBLEM, problem + "; fix or remove that jar");
    }
  }

  private List<Finding> examine(String name, ComponentHosts hosts) throws IOException {
    ComponentProvider provider = registry.require(name);
    try {
      return provider.component.examine(hosts.viewFor(provider), Deadline.after(COMPONENT_TIMEOUT));
    } catch (RuntimeException | LinkageError e) {
      throw new IOException("its check failed with " + e + "; fix or remove " + provider.bundle, e);
    }
  }

  private void add(String subject, Finding.Level level, String text) {
    findings.add(new Finding(subject, level, Text.printable(text)));
  }

  /** Returns the step's result, or notes each line of its failure as a problem. */
  private <T> Optional<T> attempt(String subject, Futures.Call<T> step) {
    try {
      return Optional.of(step.run());
    } catch (IOException e) {
      Text.reason(e).lines().forEach(line -> add(subject, PROBLEM, line));
      return Optional.empty();
    }
  }
}
