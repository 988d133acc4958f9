package io.weft.site;

import io.weft.ConfigException;
import io.weft.spi.Assembly;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a site file into a {@link SiteConfig}. It continues after an error, in order to report them
 * all.
 */
final class SiteReader {
  private static final int VERSION = 1;
  private static final List<String> SECTIONS =
      List.of(
          "settings",
          "bootstrap",
          "assembly",
          "rule",
          "allow",
          "forbid",
          "require",
          "limit",
          CollectiveTuning.ELEMENT,
          AgentService.ELEMENT);
  private static final Pattern ASSEMBLY_NAME = Pattern.compile("[a-z0-9][a-z0-9._-]{0,62}");

  private final ComponentCatalog catalog;
  private final ErrorCollector errors;
  private final VariableExpander variables;
  private final ComponentReader components;
  private final ComponentReader settingsReader;
  private final RuleReader ruleReader;
  private final LimitReader limits;
  private final PolicyConflicts conflicts;
  private final boolean policy;

  private final Map<String, Integer> firstLines = new HashMap<>();
  private final Map<String, Optional<Assembly>> named = new HashMap<>();
  private final Map<String, Map<String, String>> settings = new HashMap<>();
  private final List<StackRule> rules = new ArrayList<>();
  private final List<AllowRule> allows = new ArrayList<>();
  private @Nullable Assembly bootstrap;

  private SiteReader(
      boolean policy,
      SiteConfig above,
      ComponentCatalog catalog,
      Map<String, String> environment,
      ErrorCollector errors) {
    this.policy = policy;
    this.catalog = catalog;
    this.errors = errors;
    variables = new VariableExpander(policy ? null : environment, errors);
    components = new ComponentReader(catalog, variables, errors);
    settingsReader =
        new ComponentReader(catalog, new VariableExpander(environment, errors), errors);
    ruleReader = new RuleReader(catalog, variables, errors, named);
    limits = new LimitReader(catalog, variables, errors);
    conflicts = new PolicyConflicts(above, catalog);
  }

  /**
   * Returns what the file alone says. If it is valid, the catalog is asked only for the components
   * that it names.
   *
   * @param policy whether it binds users, whose variables then count only in its settings
   * @param above the policy that it must not relax
   */
  static SiteConfig read(
      Path file,
      byte[] bytes,
      boolean policy,
      SiteConfig above,
      ComponentCatalog catalog,
      Map<String, String> environment)
      throws ConfigException {
    ErrorCollector errors = new ErrorCollector(file.toString());
    XmlElement root = XmlParser.parse(bytes, errors);
    return new SiteReader(policy, above, catalog, environment, errors).read(root);
  }

  private SiteConfig read(XmlElement root) throws ConfigException {
    checkRoot(root);
    // A rule may use an assembly that is defined further down.
    for (XmlElement child : root.children()) {
      if (child.name().equals("assembly")) {
        readAssembly(child);
      }
    }
    for (XmlElement child : root.children()) {
      switch (child.name()) {
        case "assembly" -> {}
        case "settings" -> readSettings(child);
        case "bootstrap" -> readBootstrap(child);
        case "rule" -> ruleReader.rule(child).ifPresent(rule -> addRule(rule, child));
        case "allow" -> ruleReader.allow(child).ifPresent(allows::add);
        case "forbid" -> limits.forbid(child);
        case "require" -> limits.require(child);
        case "limit" -> limits.limit(child);
        case CollectiveTuning.ELEMENT, AgentService.ELEMENT -> readUsersOwn(child);
        default -> errors.add(child.line(), misplaced(child));
      }
    }
    errors.throwIfAny();
    return new SiteConfig(settings, bootstrap, rules, allows, limits.limits(), null);
  }

  private void readUsersOwn(XmlElement element) {
    if (policy) {
      errors.add(element.line(), element.tag() + " belongs in a user's site file, not a policy");
    } else if (element.name().equals(AgentService.ELEMENT)) {
      AgentService.checkStructure(element, errors);
    } else {
      CollectiveTuning.entries(element, variables, errors);
    }
  }

  private String misplaced(XmlElement child) {
    if (AgentService.kindOf(child).isPresent()) {
      return child.tag() + " belongs in <agent>";
    }
    return catalog.names().contains(child.name())
        ? child.tag() + " is a component, so it belongs in <settings>, or in an <assembly>"
        : "unknown element %s in <site>%s"
            .formatted(child.tag(), ErrorPhrases.choices(child.name(), SECTIONS));
  }

  private void checkRoot(XmlElement root) throws ConfigException {
    if (!root.name().equals("site")) {
      throw errors.fatal(
          root.line(), "unknown element " + root.tag() + "; the outermost one must be <site>");
    }
    String version = root.text("version", "1");
    if (!version.matches("0*1(\\.0+)?")) {
      if (version.matches("0*[1-9][0-9]*(\\.[0-9]+)?")) {
        // What else looks wrong may be valid in that version.
        throw errors.fatal(
            root.line(),
            "this site file has version %s, and this Weft reads only version %s; upgrade Weft"
                .formatted(version, VERSION));
      }
      errors.add(
          root.line(), "bad version " + ErrorPhrases.quote(version) + "; valid values: " + VERSION);
    }
    root.expectAttributes(errors, "version");
  }

  private void readAssembly(XmlElement element) {
    element.expectAttributes(errors, "name");
    Optional<Assembly> stack = components.stack(element);
    XmlElement.Value written = element.attributes().get("name");
    if (written == null) {
      errors.add(element.line(), "<assembly> lacks the attribute name, by which rules use it");
      return;
    }
    String name = variables.expand(written).map(text -> text.toLowerCase(Locale.ROOT)).orElse(null);
    if (name == null) {
      return;
    }
    if (name.equals(StackRule.AUTO)) {
      errors.add(written.line(), "auto is the built-in list; give the assembly another name");
    } else if (!ASSEMBLY_NAME.matcher(name).matches()) {
      errors.add(
          written.line(),
          "bad assembly name %s; expected a letter or digit, then up to 62 letters, digits, . - or _"
              .formatted(ErrorPhrases.quote(written.text())));
    } else {
      expectOnce("the assembly " + name, element, "rename or remove one");
      named.putIfAbsent(name, stack);
    }
  }

  private void readSettings(XmlElement element) {
    element.expectAttributes(errors);
    for (XmlElement child : element.children()) {
      expectOnce(child.tag() + " under <settings>", child, "merge the two");
      Map<String, String> given = settingsReader.settings(child);
      conflicts.settings(child.name(), given).forEach(what -> errors.add(child.line(), what));
      settings.put(child.name(), given);
    }
  }

  private void readBootstrap(XmlElement element) {
    element.expectAttributes(errors);
    expectOnce(element.tag(), element, "remove one");
    Optional<Assembly> stack = components.stack(element);
    stack.flatMap(conflicts::bootstrap).ifPresent(what -> errors.add(element.line(), what));
    bootstrap = stack.orElse(bootstrap);
  }

  private void addRule(StackRule rule, XmlElement element) {
    expectOnce(
        "the rule for " + rule.condition(),
        element,
        "only the first would apply, so list all stacks in its use");
    rules.add(rule);
  }

  private void expectOnce(String what, XmlElement element, String fix) {
    Integer first = firstLines.putIfAbsent(what, element.line());
    if (first != null) {
      errors.add(element.line(), what + " is given twice, first on line " + first + "; " + fix);
    }
  }
}
