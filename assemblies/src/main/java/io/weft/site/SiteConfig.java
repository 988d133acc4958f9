package io.weft.site;

import io.weft.internal.net.NoProxyList;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A parsed and validated site file, with the policies above it. It is immutable. */
public final class SiteConfig {

  private final Map<String, Map<String, String>> settings;
  private final List<String> gateways;
  private final @Nullable Assembly bootstrap;
  private final List<StackRule> rules;
  private final List<AllowRule> allows;
  private final SiteLimits limits;

  /** The policy that the rules, allows and limits here can only tighten. */
  private final @Nullable SiteConfig above;

  SiteConfig(
      Map<String, Map<String, String>> settings,
      @Nullable Assembly bootstrap,
      List<StackRule> rules,
      List<AllowRule> allows,
      SiteLimits limits,
      @Nullable SiteConfig above) {
    this.rules = List.copyOf(rules);
    this.allows = List.copyOf(allows);
    this.limits = limits;
    this.above = above;
    Map<String, Map<String, String>> permitted = new HashMap<>(settings);
    BuiltInRules.INSTANCE.gateways().stream().filter(this::forbids).forEach(permitted::remove);
    this.settings = Map.copyOf(permitted);
    this.gateways = gatewaysIn(permitted);
    this.bootstrap = bootstrap != null && mayBootstrap(bootstrap) ? bootstrap : null;
  }

  /** Only a proxy or host enables a gateway, since a variable may supply that later. */
  static List<String> gatewaysIn(Map<String, Map<String, String>> settings) {
    return BuiltInRules.INSTANCE.gateways().stream()
        .filter(
            name ->
                !Collections.disjoint(
                    settings.getOrDefault(name, Map.of()).keySet(), List.of("proxy", "host")))
        .toList();
  }

  /** Returns this file's configuration combined with a policy above it. */
  SiteConfig under(SiteConfig policy) {
    Map<String, Map<String, String>> both = new HashMap<>(policy.settings);
    settings.forEach((component, own) -> both.merge(component, own, SiteConfig::override));
    return new SiteConfig(
        both, bootstrap != null ? bootstrap : policy.bootstrap, rules, allows, limits, policy);
  }

  static Map<String, String> override(Map<String, String> first, Map<String, String> second) {
    Map<String, String> both = new HashMap<>(first);
    both.putAll(second);
    return Map.copyOf(both);
  }

  SiteConfig withSettings(Map<String, Map<String, String>> others) {
    return new SiteConfig(others, bootstrap, rules, allows, limits, above);
  }

  SiteConfig withSettingsOf(SiteConfig other) {
    return new SiteConfig(other.settings, other.bootstrap, rules, allows, limits, above);
  }

  boolean hasSettingsOf(SiteConfig other) {
    return settings.equals(other.settings) && Objects.equals(bootstrap, other.bootstrap);
  }

  boolean forbids(String component) {
    return limits.forbidsComponent(component) || (above != null && above.forbids(component));
  }

  /** A site that forbids direct links to peers still has to reach its rendezvous. */
  boolean mayBootstrap(Assembly stack) {
    return stack.driver().equals(BuiltInRules.INSTANCE.bootstrap().driver())
        || !forbids(stack.driver().component());
  }

  /** Returns the configuration with no site file: {@code auto} for everything, and no limits. */
  static SiteConfig builtIn() {
    return new SiteConfig(Map.of(), null, List.of(), List.of(), SiteLimits.NONE, null);
  }

  /** Returns the settings that the file gives a component, without its defaults. */
  public Map<String, String> settings(String component) {
    return settings.getOrDefault(component, Map.of());
  }

  /** Returns the drivers for which a proxy or a login node is set, in order of preference. */
  public List<String> gateways() {
    return gateways;
  }

  /** Returns the driver that dials a rendezvous when no gateway or site file says otherwise. */
  public static String directDriver() {
    return BuiltInRules.INSTANCE.bootstrap().driver().component();
  }

  /** Returns the stack to a rendezvous: an encrypting layer over the driver that dials. */
  public Assembly bootstrap(InetSocketAddress rendezvous) {
    return bootstrapThrough(
        gateway ->
            !new NoProxyList(settings(gateway).getOrDefault(NoProxyList.SETTING, ""))
                .contains(rendezvous));
  }

  /** Returns the stack to a rendezvous that no gateway's settings leave out. */
  Assembly bootstrap() {
    return bootstrapThrough(_ -> true);
  }

  private Assembly bootstrapThrough(Predicate<String> serves) {
    if (bootstrap != null) {
      return bootstrap;
    }
    Assembly direct = BuiltInRules.INSTANCE.bootstrap();
    return gateways.stream()
        .filter(serves)
        .findFirst()
        .map(
            name ->
                new Assembly(
                    List.of(direct.layers().getFirst(), new Assembly.Layer(name, Map.of()))))
        .orElse(direct);
  }

  /**
   * Says how the file was understood, one fact a line. It is for people, and may change.
   *
   * @param catalog knows which settings hold secrets
   */
  public List<String> describe(ComponentCatalog catalog) {
    List<String> lines = new ArrayList<>();
    lines.add("bootstrap " + bootstrap());
    for (String component : new TreeSet<>(settings.keySet())) {
      for (Attribute setting :
          catalog.find(component).map(Descriptor::settings).orElse(List.of())) {
        String value = settings(component).get(setting.name());
        if (value != null) {
          lines.add("setting " + component + " " + setting.name() + "=" + setting.shown(value));
        }
      }
    }
    lines.addAll(describeRules());
    return lines.stream().map(Text::printable).toList();
  }

  private List<String> describeRules() {
    List<String> lines = new ArrayList<>(limits.describe());
    rules.forEach(rule -> lines.add(rule.toString()));
    allows.forEach(allow -> lines.add(allow.toString()));
    if (above != null) {
      above.describeRules().forEach(line -> lines.add("policy: " + line));
    }
    return lines;
  }

  /** Returns what is valid but probably not meant, one warning a line. */
  public List<String> warnings() {
    return ShadowedRules.warnings(rules);
  }

  Map<String, Map<String, String>> allSettings() {
    return settings;
  }

  Optional<Assembly> writtenBootstrap() {
    return Optional.ofNullable(bootstrap);
  }

  SiteLimits limits() {
    return limits;
  }

  Optional<SiteConfig> above() {
    return Optional.ofNullable(above);
  }

  List<StackRule> rules() {
    return rules;
  }

  List<AllowRule> allowsFor(String service) {
    return allows.isEmpty()
        ? allows
        : allows.stream().filter(allow -> allow.covers(service)).toList();
  }
}
