package io.weft.site;

import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Reads {@code <rule>} and {@code <allow>}. A result is missing only after a recorded error.
 *
 * @param named the file's assemblies. An invalid one is empty, so that its uses add no more errors.
 */
record RuleReader(
    ComponentCatalog catalog,
    VariableExpander variables,
    ErrorCollector errors,
    Map<String, Optional<Assembly>> named) {
  private static final List<String> CHANNELS = List.of("control", "data");

  /** A list taken for one name would match nothing, and an allow would then leave all open. */
  private static final Pattern SERVICE = Pattern.compile("[^\\s,|\\p{Cc}]{1,128}");

  /** Spaces inside a short form: around its punctuation, and around a comma before NAME=VALUE. */
  private static final Pattern INNER_SPACES = Pattern.compile(" ?([/:=]|,(?= ?[\\w-]+ ?=)) ?");

  private static final Pattern SEPARATOR = Pattern.compile(" |,(?![\\w-]+=)");

  Optional<AllowRule> allow(XmlElement element) {
    element.expectAttributes(errors, "service", "peer");
    element.expectNoChildren(errors);
    require(element, "service", "the service to restrict, or * for all");
    require(element, "peer", "the nodes that may connect, as in *.lyon");
    Optional<Glob> service = value(element, "service", "*", RuleReader::service);
    Optional<PeerPatterns> peers = value(element, "peer", "*", PeerPatterns::parse);
    return service.flatMap(glob -> peers.map(listed -> new AllowRule(glob, listed)));
  }

  Optional<StackRule> rule(XmlElement element) {
    int before = errors.count();
    element.expectAttributes(errors, "channel", "peer", "service", StackRule.IF_EXISTS, "use");
    element.expectNoChildren(errors);
    require(element, "use", "assembly names, stacks in the short form or auto");
    boolean control = value(element, "channel", "data", RuleReader::isControl).orElse(false);
    Optional<PeerPatterns> peers = value(element, "peer", "*", PeerPatterns::parse);
    Optional<Glob> service = value(element, "service", "*", RuleReader::service);
    boolean applies =
        value(element, StackRule.IF_EXISTS, StackRule.ALWAYS, StackRule::anyExists).orElse(false);
    if (control && element.attributes().containsKey("service")) {
      errors.add(
          lineOf(element, "service"),
          "a control channel serves all services, so its rule takes none; remove service or channel");
    }
    List<Assembly> stacks = new ArrayList<>();
    int autoIndex = StackRule.NO_AUTO;
    for (String word : value(element, "use", StackRule.AUTO, RuleReader::words).orElse(List.of())) {
      if (!word.equalsIgnoreCase(StackRule.AUTO)) {
        stack(word, lineOf(element, "use")).ifPresent(stacks::add);
      } else if (autoIndex == StackRule.NO_AUTO) {
        autoIndex = stacks.size();
      }
    }
    if (control) {
      stacks.forEach(
          stack ->
              StackValidator.controlProblem(stack, catalog)
                  .ifPresent(message -> errors.add(lineOf(element, "use"), message)));
    }
    if (errors.count() > before || !applies) {
      return Optional.empty();
    }
    for (Assembly stack : stacks) {
      // It stays in the rule, so that each connect lists it with the reason why it is not tried.
      StackValidator.withdrawn(stack, catalog)
          .ifPresent(why -> errors.warn(lineOf(element, "use"), "skipping " + stack + ": " + why));
    }
    Glob services = control ? null : service.orElseThrow();
    return Optional.of(
        new StackRule(
            peers.orElseThrow(),
            services,
            element.text(StackRule.IF_EXISTS, StackRule.ALWAYS),
            List.copyOf(stacks),
            autoIndex));
  }

  private Optional<Assembly> stack(String word, int line) {
    String name = word.toLowerCase(Locale.ROOT);
    Optional<Assembly> known = named.get(name);
    if (known != null) {
      return known;
    }
    if (!word.contains("/") && !word.contains(":") && !catalog.names().contains(name)) {
      List<String> valid = new ArrayList<>(named.keySet());
      valid.add(StackRule.AUTO);
      valid.addAll(catalog.names());
      errors.add(
          line,
          "unknown assembly or component "
              + ErrorPhrases.quote(word)
              + ErrorPhrases.choices(word, valid));
      return Optional.empty();
    }
    try {
      Assembly assembly = Assembly.parse(word);
      StackValidator.problems(assembly, catalog).forEach(message -> errors.add(line, message));
      return Optional.of(assembly);
    } catch (IllegalArgumentException e) {
      errors.add(line, "bad stack " + ErrorPhrases.quote(word) + ": " + Text.reason(e));
      return Optional.empty();
    }
  }

  private void require(XmlElement element, String attribute, String meaning) {
    if (!element.attributes().containsKey(attribute)) {
      errors.add(
          element.line(), element.tag() + " lacks the attribute " + attribute + ": " + meaning);
    }
  }

  private <T> Optional<T> value(
      XmlElement element, String attribute, String otherwise, Function<String, T> parser) {
    String text = element.text(attribute, otherwise);
    return variables.parse(new XmlElement.Value(text, lineOf(element, attribute)), parser);
  }

  private static int lineOf(XmlElement element, String attribute) {
    XmlElement.Value value = element.attributes().get(attribute);
    return value == null ? element.line() : value.line();
  }

  private static boolean isControl(String text) {
    String channel = text.toLowerCase(Locale.ROOT);
    if (!CHANNELS.contains(channel)) {
      throw new IllegalArgumentException(
          "unknown channel " + ErrorPhrases.quote(text) + ErrorPhrases.choices(text, CHANNELS));
    }
    return channel.equals("control");
  }

  static Glob service(String text) {
    if (!SERVICE.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "bad service "
              + ErrorPhrases.quote(text)
              + "; expected one name or pattern of up to 128 characters, not a list"
              + " (write ? for a space, comma or | in a name)");
    }
    return new Glob(text);
  }

  private static List<String> words(String use) {
    String tight = INNER_SPACES.matcher(use.replaceAll("\\s+", " ")).replaceAll("$1");
    List<String> words = SEPARATOR.splitAsStream(tight).filter(word -> !word.isEmpty()).toList();
    if (words.isEmpty()) {
      throw new IllegalArgumentException(
          "use is empty; expected assembly names, stacks in the short form or auto");
    }
    return words;
  }
}
