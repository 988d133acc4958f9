package io.weft.site;

import io.weft.NodeName;
import io.weft.spi.Assembly;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import io.weft.support.Glob;
import io.weft.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What one node's site file decides about a connection. It is safe for many threads.
 *
 * <p>Every connect runs through here, so text is made only for a refusal. A refusal is shown to the
 * peer, and holds no path or setting.
 */
public final class Policy {
  private final NodeName self;
  private final Catalog catalog;
  private final List<String> gateways;
  private final List<Allow> allows;
  private final List<Rule> rules;
  private final List<Rule> autoRules = BuiltIn.INSTANCE.rules();

  /** The candidates by built-in rule and then by rule, with a last entry for no match. */
  private final List<List<List<Assembly>>> candidates = new ArrayList<>();

  /** Applies {@code site} to the node called {@code self}. */
  public Policy(Site site, NodeName self, Catalog catalog) {
    this.self = self;
    this.catalog = catalog;
    gateways = site.gateways();
    allows = site.allows();
    rules = site.rules();
    for (Rule auto : autoRules) {
      List<List<Assembly>> byRule = new ArrayList<>();
      for (Rule rule : rules) {
        byRule.add(rule.expand(auto.stacks()));
      }
      byRule.add(auto.stacks());
      candidates.add(byRule);
    }
  }

  /** Returns whether {@code peer} may connect to one of this node's services. */
  public boolean allows(NodeName peer, String service) {
    boolean restricted = false;
    for (Allow allow : allows) {
      if (allow.service().matches(service)) {
        if (allow.peers().include(peer, self.site())) {
          return true;
        }
        restricted = true;
      }
    }
    return !restricted;
  }

  /** Tells a peer that is not {@linkplain #allows allowed} so, and the likely slip if any. */
  public String refusal(NodeName peer, String service) {
    String refusal = "its site file does not allow " + peer + " to use " + service;
    Peers.Entry bareSite = new Peers.Entry(new Glob(peer.site()), null);
    for (Allow allow : allows) {
      if (allow.service().matches(service) && allow.peers().entries().contains(bareSite)) {
        return "%s; peer=\"%s\" there names a node, and the whole site is \"*.%s\""
            .formatted(refusal, peer.site(), peer.site());
      }
    }
    return refusal;
  }

  /** Returns the stacks to try, in order and with no repeats. It asks no catalog. */
  public List<Assembly> candidates(Request request) {
    return candidates.get(firstMatch(autoRules, request)).get(firstMatch(rules, request));
  }

  /** Returns a number that is the same for two requests of one peer if the same rule applies. */
  public int ruleNumber(Request request) {
    return firstMatch(rules, request);
  }

  /** Returns whether a stack's driver needs a gateway that neither end has. It asks no catalog. */
  public boolean lacksGateway(Assembly assembly, List<String> peersGateways) {
    String driver = assembly.driver().component();
    return BuiltIn.INSTANCE.gateways().contains(driver)
        && !gateways.contains(driver)
        && !peersGateways.contains(driver);
  }

  /** Describes the rule that applies, for people to read. */
  public String describeRule(Request request) {
    int match = firstMatch(rules, request);
    return Text.printable(
        match < rules.size()
            ? rules.get(match).toString()
            : "built-in " + autoRules.get(firstMatch(autoRules, request)));
  }

  /** Returns why a stack is impossible here, or exposes too much. Both ends ask. */
  public Optional<String> whyUnsafe(Request request, Assembly assembly) {
    Optional<String> problem = Stacks.problem(assembly, catalog);
    if (problem.isPresent() || request.peer().site().equals(self.site()) || isPrivate(assembly)) {
      return problem;
    }
    int match = firstMatch(rules, request);
    if (match < rules.size() && rules.get(match).names(assembly)) {
      return Optional.empty();
    }
    return Optional.of(
        ("%s is not encrypted, so between the sites %s and %s both site files must name it in"
                + " their rule for %s, and that of %s does not")
            .formatted(
                components(assembly), self.site(), request.peer().site(), purpose(request), self));
  }

  /** Returns why this node's rules do not accept a proposed stack. The acceptor asks. */
  public Optional<String> whyUnlisted(Request request, Assembly assembly) {
    int match = firstMatch(rules, request);
    if (match == rules.size() || rules.get(match).hasAuto() || rules.get(match).names(assembly)) {
      return Optional.empty();
    }
    String accepted =
        rules.get(match).stacks().stream()
            .map(Policy::components)
            .distinct()
            .collect(Collectors.joining(", "));
    return Optional.of(
        "the site file of %s does not accept %s for %s; it accepts %s"
            .formatted(self, components(assembly), purpose(request), accepted));
  }

  /** Returns the index of the first rule that matches, or the size of the list. */
  private int firstMatch(List<Rule> among, Request request) {
    int index = 0;
    while (index < among.size() && !among.get(index).matches(request, self.site())) {
      index++;
    }
    return index;
  }

  private boolean isPrivate(Assembly assembly) {
    for (Assembly.Layer layer : assembly.layers()) {
      Descriptor found = catalog.find(layer.component()).orElse(null);
      if (found != null
          && (found.has(Trait.ENCRYPTS)
              || (found.kind() == Descriptor.Kind.DRIVER && found.has(Trait.HOST_ONLY)))) {
        return true;
      }
    }
    return false;
  }

  private static String components(Assembly assembly) {
    return assembly.layers().stream()
        .map(Assembly.Layer::component)
        .collect(Collectors.joining("/"));
  }

  private static String purpose(Request request) {
    String service = request.service();
    return service == null ? "the control channel" : "the service " + Wording.quote(service);
  }
}
