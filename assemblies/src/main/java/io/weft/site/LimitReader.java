package io.weft.site;

import io.weft.internal.text.Glob;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gathers the {@code <forbid>}, {@code <require>} and {@code <limit>} elements of one file. */
final class LimitReader {
  private static final Pattern COMPONENT = Pattern.compile("[a-z][a-z0-9-]{0,62}");

  private final ComponentCatalog catalog;
  private final VariableExpander variables;
  private final ErrorCollector errors;

  private final Set<String> forbidden = new HashSet<>();
  private final List<Set<String>> components = new ArrayList<>();
  private final List<PeerPatterns> peers = new ArrayList<>();
  private final List<List<Glob>> services = new ArrayList<>();
  private boolean encryption;

  LimitReader(ComponentCatalog catalog, VariableExpander variables, ErrorCollector errors) {
    this.catalog = catalog;
    this.variables = variables;
    this.errors = errors;
  }

  void forbid(XmlElement element) {
    expectAnyOf(element, "component");
    read(element, "component", text -> words(text).map(this::knownComponent).toList())
        .ifPresent(forbidden::addAll);
  }

  void require(XmlElement element) {
    expectAnyOf(element, "encryption");
    encryption |= read(element, "encryption", text -> isTrue("encryption", text)).orElse(false);
  }

  void limit(XmlElement element) {
    expectAnyOf(element, "component", "peer", "service");
    read(element, "component", text -> words(text).map(LimitReader::component).toList())
        .ifPresent(names -> components.add(Set.copyOf(names)));
    read(element, "peer", PeerPatterns::parse).ifPresent(peers::add);
    read(element, "service", text -> words(text).map(RuleReader::service).toList())
        .ifPresent(services::add);
  }

  SiteLimits limits() {
    return new SiteLimits(
        Set.copyOf(forbidden),
        encryption,
        List.copyOf(components),
        List.copyOf(peers),
        List.copyOf(services));
  }

  private void expectAnyOf(XmlElement element, String... attributes) {
    element.expectAttributes(errors, attributes);
    element.expectNoChildren(errors);
    if (element.attributes().isEmpty()) {
      errors.add(
          element.line(),
          element.tag() + " says nothing; give it " + String.join(" or ", attributes));
    }
  }

  private <T> Optional<T> read(XmlElement element, String attribute, Function<String, T> parser) {
    XmlElement.Value value = element.attributes().get(attribute);
    return value == null ? Optional.empty() : variables.parse(value, parser);
  }

  /** A mistyped name would forbid nothing. A shipped driver need not be installed everywhere. */
  private String knownComponent(String word) {
    String name = component(word);
    if (catalog.names().contains(name) || BuiltInRules.INSTANCE.components().contains(name)) {
      return name;
    }
    throw new IllegalArgumentException(StackValidator.unknownComponent(name, catalog));
  }

  private static String component(String word) {
    String name = word.toLowerCase(Locale.ROOT);
    if (!COMPONENT.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "bad component " + ErrorPhrases.quote(word) + "; expected names, as in \"ssh relay\"");
    }
    return name;
  }

  static boolean isTrue(String attribute, String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default ->
          throw new IllegalArgumentException(
              "bad value "
                  + ErrorPhrases.quote(text)
                  + " for "
                  + attribute
                  + "; valid values: false, true");
    };
  }

  private static Stream<String> words(String text) {
    List<String> words = Stream.of(text.split("[\\s,]+", -1)).filter(w -> !w.isEmpty()).toList();
    if (words.isEmpty()) {
      throw new IllegalArgumentException("the list is empty; expected names, separated by spaces");
    }
    return words.stream();
  }
}
