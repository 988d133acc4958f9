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
import io.weft.internal.text.Text;
import io.weft.runtime.bootstrap.ComponentHosts;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.OsgiComponentRegistry;
import io.weft.site.SiteFiles;
import io.weft.spi.Deadline;
import io.weft.trust.Keyring;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the checks of {@code weft doctor}. It never registers, so it takes no node name. */
final class NodeDiagnostics {
  private static final Duration COMPONENT_TIMEOUT = Duration.ofSeconds(5);

  private final NodeConfig config;
  private final OsgiComponentRegistry registry;
  private final FindingList findings = new FindingList();

  NodeDiagnostics(NodeConfig config, OsgiComponentRegistry registry) {
    this.config = config;
    this.registry = registry;
  }

  List<Finding> run() {
    LocalNode local = configure().orElse(null);
    if (local == null) {
      findings.add("rendezvous", NOTE, "not tried, because of the problem above");
      examineComponents(null);
      return findings.list();
    }
    ComponentHosts hosts = new ComponentHosts(local);
    try {
      new RendezvousCheck(local, hosts, findings).run();
      examineComponents(hosts);
    } finally {
      hosts.close();
    }
    return findings.list();
  }

  /** An expired ticket does not stop the checks, since the clock check may explain it. */
  private Optional<LocalNode> configure() {
    Optional<Ticket> ticket = findings.attempt("ticket", () -> Ticket.load(config.ticket()));
    ticket.ifPresent(this::examineTicket);
    Optional<NodeName> name =
        ticket
            .filter(found -> found.credential().role() == Role.NODE)
            .flatMap(found -> findings.attempt("name", () -> found.chooseName(config.name())));
    Optional<SiteFiles> site = findings.attempt("site-file", this::readSite);
    if (ticket.isEmpty() || name.isEmpty() || site.isEmpty()) {
      return Optional.empty();
    }
    return findings.attempt(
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
              warning -> findings.add("ticket", WARNING, warning),
              () ->
                  findings.add(
                      "ticket", OK, ticket + ", valid until " + ticket.credential().expires()));
    } catch (ConfigException e) {
      findings.add("ticket", PROBLEM, Text.reason(e));
    }
  }

  private SiteFiles readSite() throws ConfigException {
    SiteFiles site = SiteFiles.of(config, registry);
    site.policyFiles().forEach(file -> findings.add("policy", OK, file.toString()));
    findings.add(
        "site-file",
        OK,
        config.siteFile().map(Object::toString).orElse("none, so the built-in rules apply"));
    return site;
  }

  private void examineComponents(@Nullable ComponentHosts hosts) {
    Engine.Inventory inventory = registry.inventory();
    for (Engine.Installed component : inventory.components()) {
      String name = component.descriptor().name();
      Optional<String> whyUnused = component.whyUnused();
      if (whyUnused.isPresent()) {
        findings.add(name, NOTE, component.bundle() + " is not used: " + whyUnused.get());
        continue;
      }
      List<Finding> found =
          hosts == null
              ? List.of()
              : findings.attempt(name, () -> examine(name, hosts)).orElse(null);
      if (found != null) {
        found.forEach(finding -> findings.add(finding.subject(), finding.level(), finding.text()));
        if (found.stream().noneMatch(finding -> finding.subject().equals(name))) {
          findings.add(name, NOTE, "installed");
        }
      }
    }
    for (String problem : inventory.problems()) {
      findings.add("plug-ins", PROBLEM, problem + "; fix or remove that jar");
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
}
