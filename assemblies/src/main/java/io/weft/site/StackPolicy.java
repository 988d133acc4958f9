package io.weft.site;

import io.weft.NodeName;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies one node's site file and policies to a connection: which stacks to try, and which to
 * accept. It is thread-safe.
 *
 * <p>Every connect runs through here, so text is built only for a refusal. A refusal is shown to
 * the peer, and so contains no file path or setting.
 */
public final class StackPolicy {
  private static final Assembly PLAIN_TCP = Assembly.parse("tcp");

  private final NodeName self;
  private final ComponentCatalog catalog;
  private final List<String> gateways;
  private final List<StackRule> rules;
  private final SiteLimits limits;
  private final @Nullable StackPolicy above;
  private final AutoRules autoRules;

  /** The candidates by built-in rule and then by rule, with a last entry for no match. */
  private final List<List<List<Assembly>>> candidates = new ArrayList<>();

  /** Applies {@code site} to the node called {@code self}. */
  public StackPolicy(SiteConfig site, NodeName self, ComponentCatalog catalog) {
    this.self = self;
    this.catalog = catalog;
    gateways = site.gateways();
    rules = site.rules();
    limits = site.limits();
    above = site.above().map(policy -> new StackPolicy(policy, self, catalog)).orElse(null);
    autoRules = new AutoRules(BuiltInRules.INSTANCE.rules(), self.site());
    for (StackRule auto : autoRules.all()) {
      List<List<Assembly>> byRule = new ArrayList<>();
      for (StackRule rule : rules) {
        byRule.add(rule.expand(auto.stacks()));
      }
      byRule.add(auto.stacks());
      candidates.add(byRule);
    }
  }

  /** Returns why there may be no such connection, whichever end asks for it. */
  public Optional<String> whyClosed(StackRequest request) {
    String service = request.service();
    if (limits.forbidsPeer(request.peer(), self)) {
      return byPolicy("does not allow the peer " + request.peer());
    }
    if (service != null && limits.forbidsService(service)) {
      return byPolicy("does not allow " + purpose(request));
    }
    return above == null ? Optional.empty() : above.whyClosed(request);
  }

  /** Returns why one of these layers may not be used here. It asks no catalog. */
  public Optional<String> whyForbidden(List<Assembly.Layer> layers) {
    if (limits.restrictsComponents()) {
      for (Assembly.Layer layer : layers) {
        if (limits.forbidsComponent(layer.component())) {
          return byPolicy("forbids " + layer.component());
        }
      }
    }
    return above == null ? Optional.empty() : above.whyForbidden(layers);
  }

  /** Returns why a limit, or a rule of a policy, rules out a stack. */
  public Optional<String> whyBarred(StackRequest request, Assembly assembly) {
    Optional<String> why = whyForbidden(assembly.layers());
    if (why.isEmpty() && above != null) {
      why = above.whyUnlisted(request, assembly);
    }
    return why.isEmpty() && requiresEncryption() && !isPrivate(assembly)
        ? byPolicy("requires encryption, which " + components(assembly) + " lacks")
        : why;
  }

  /**
   * Returns whether two programs may connect with no stack. That is judged as the stack {@code tcp}
   * is, so a rule or a limit that insists on encryption rules it out.
   *
   * @param only the one stack that the user has allowed, if any
   */
  public boolean allowsDirect(StackRequest request, Optional<Assembly> only) {
    return whyBarred(request, PLAIN_TCP).isEmpty()
        && only.map(PLAIN_TCP::equals).orElseGet(() -> whyUnlisted(request, PLAIN_TCP).isEmpty());
  }

  private boolean requiresEncryption() {
    return limits.encryption() || (above != null && above.requiresEncryption());
  }

  private Optional<String> byPolicy(String what) {
    return Optional.of("the site policy of " + self + " " + what);
  }

  /** Returns the stacks to try, in order and with no repeats. It asks no catalog. */
  public List<Assembly> candidates(StackRequest request) {
    int match = firstMatch(request);
    return above == null
        ? candidates.get(autoRules.indexFor(request)).get(match)
        : expand(match, above.candidates(request));
  }

  /**
   * Returns the same stacks for a caller that opens many connections. Within {@code auto}, those
   * that are also offered under a shared link come last.
   */
  public List<Assembly> candidatesPreferringShared(StackRequest request) {
    return expand(
        firstMatch(request),
        above == null
            ? autoRules.preferringShared(request)
            : above.candidatesPreferringShared(request));
  }

  private List<Assembly> expand(int match, List<Assembly> auto) {
    return match < rules.size() ? rules.get(match).expand(auto) : auto;
  }

  /** Returns a value that is equal for two requests if the same rules apply, across reloads too. */
  public List<?> rulesFor(StackRequest request) {
    List<Object> found = new ArrayList<>(above == null ? List.of() : above.rulesFor(request));
    int match = firstMatch(request);
    found.add(match < rules.size() ? rules.get(match) : StackRule.AUTO);
    return found;
  }

  /** Returns whether a stack's driver needs a gateway that neither end has. It asks no catalog. */
  public boolean lacksGateway(Assembly assembly, List<String> peersGateways) {
    String driver = assembly.driver().component();
    return BuiltInRules.INSTANCE.gateways().contains(driver)
        && !gateways.contains(driver)
        && !peersGateways.contains(driver);
  }

  /** Describes the rule that applies, for people to read. */
  public String describeRule(StackRequest request) {
    int match = firstMatch(request);
    if (match == rules.size() && above != null) {
      return above.describeRule(request);
    }
    return Text.printable(
        match < rules.size()
            ? rules.get(match).toString()
            : "built-in " + autoRules.ruleFor(request));
  }

  /** Returns why a stack is impossible here, or exposes too much. Both ends ask. */
  public Optional<String> whyUnsafe(StackRequest request, Assembly assembly) {
    Optional<String> problem = StackValidator.problem(assembly, catalog);
    if (problem.isEmpty()) {
      problem = whyBarred(request, assembly);
    }
    if (problem.isPresent() || isPrivate(assembly)) {
      return problem;
    }
    if (request.peer().site().equals(self.site())) {
      return request.locality() != Locality.TRANSLATED
          ? Optional.empty()
          : Optional.of(
              "%s is not encrypted, and a NAT or a gateway is between %s and %s; use a stack that encrypts"
                  .formatted(components(assembly), self, request.peer()));
    }
    if (allowsPlaintext(request, assembly)) {
      return Optional.empty();
    }
    return Optional.of(
        ("%s is not encrypted, so between the sites %s and %s both site files must name it in"
                + " their rule for %s, and %s of %s does not")
            .formatted(
                components(assembly),
                self.site(),
                request.peer().site(),
                purpose(request),
                above == null ? "that" : "the policy or the file",
                self));
  }

  /** Plaintext relaxes the defaults, so the topmost file has to name the stack. */
  private boolean allowsPlaintext(StackRequest request, Assembly assembly) {
    if (above != null) {
      return above.allowsPlaintext(request, assembly) && whyUnlisted(request, assembly).isEmpty();
    }
    int match = firstMatch(request);
    return match < rules.size() && rules.get(match).names(assembly);
  }

  /**
   * Returns why a caller may not do without encryption, on a stack that is otherwise safe. The
   * acceptor asks, unless it was started with that very stack.
   */
  public Optional<String> whyPlainRefused(StackRequest request, Assembly assembly) {
    if (isPrivate(assembly) || request.peer().equals(self) || namesPlaintext(request, assembly)) {
      return Optional.empty();
    }
    String permit =
        request.service() == null
            ? "put <rule channel=\"control\" use=\"%s auto\"/> in its site file".formatted(assembly)
            : "start it with --assembly %1$s, or put <rule peer=\"?*\" use=\"%1$s auto\"/> in its site file"
                .formatted(assembly);
    return Optional.of(
        "%s is not encrypted, and the rule of %s for %s does not name it; to permit it, %s"
            .formatted(assembly, self, purpose(request), permit));
  }

  private boolean namesPlaintext(StackRequest request, Assembly assembly) {
    int match = firstMatch(request);
    if (match < rules.size() && rules.get(match).namesWithMedium(assembly)) {
      return true;
    }
    return above != null
        ? above.namesPlaintext(request, assembly)
        : autoRules.namesBare(request, assembly.driver());
  }

  /** Returns why this node's rules do not accept a proposed stack. The acceptor asks. */
  public Optional<String> whyUnlisted(StackRequest request, Assembly assembly) {
    int match = firstMatch(request);
    if (match == rules.size() || rules.get(match).hasAuto() || rules.get(match).names(assembly)) {
      return above == null ? Optional.empty() : above.whyUnlisted(request, assembly);
    }
    String accepted =
        rules.get(match).stacks().stream()
            .map(StackPolicy::components)
            .distinct()
            .collect(Collectors.joining(", "));
    return Optional.of(
        "the site file of %s does not accept %s for %s; it accepts %s"
            .formatted(self, components(assembly), purpose(request), accepted));
  }

  /** Returns the index of the first rule that matches, or the size of the list. */
  private int firstMatch(StackRequest request) {
    return StackRule.firstMatch(rules, request, self.site());
  }

  /** Returns whether a stack encrypts, or stays on the host. */
  public boolean isPrivate(Assembly assembly) {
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

  private static String purpose(StackRequest request) {
    String service = request.service();
    return service == null ? "the control channel" : "the service " + ErrorPhrases.quote(service);
  }
}
