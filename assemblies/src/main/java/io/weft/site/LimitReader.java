package io.weft.site;

import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gathers the {@code <forbid>}, {@code <require>} and {@code <limit>} elements of one file. */
final class LimitReader {
  private static final Pattern COMPONENT = Pattern.compile("[a-z][a-z0-9-]{0,62}");

  private final ComponentCatalog catalog;
  private final VariableExpander variables;
  private final ErrorCollector mistakes;

  private final Set<String> forbidden = new HashSet<>();
  private final List<Set<String>> components = new ArrayList<>();
  private final List<PeerPatterns> peers = new ArrayList<>();
  private final List<List<Glob>> services = new ArrayList<>();
  private boolean encryption;

  LimitReader(ComponentCatalog catalog, VariableExpander variables, ErrorCollector mistakes) {
    this.catalog = catalog;
    this.variables = variables;
    this.mistakes = mistakes;
  }

  void forbid(XmlElement element) {
    expectSome(element, "component");
    read(element, "component", text -> words(text).map(this::known).forEach(forbidden::add));
  }

  void require(XmlElement element) {
    expectSome(element, "encryption");
    read(element, "encryption", text -> encryption |= isTrue(text));
  }

  void limit(XmlElement element) {
    expectSome(element, "component", "peer", "service");
    read(
        element,
        "component",
        text -> components.add(Set.copyOf(words(text).map(LimitReader::component).toList())));
    read(element, "peer", text -> peers.add(PeerPatterns.parse(text)));
    read(element, "service", text -> services.add(words(text).map(RuleReader::service).toList()));
  }

  SiteLimits limits() {
    return new SiteLimits(
        Set.copyOf(forbidden),
        encryption,
        List.copyOf(components),
        List.copyOf(peers),
        List.copyOf(services));
  }

  private void expectSome(XmlElement element, String... attributes) {
    element.expectAttributes(mistakes, attributes);
    element.expectNoChildren(mistakes);
    if (element.attributes().isEmpty()) {
      mistakes.add(
          element.line(),
          element.tag() + " says nothing; give it " + String.join(" or ", attributes));
    }
  }

  private void read(XmlElement element, String attribute, Consumer<String> reader) {
    XmlElement.Value value = element.attributes().get(attribute);
    if (value != null) {
      try {
        variables.expand(value).ifPresent(reader);
      } catch (IllegalArgumentException e) {
        mistakes.add(value.line(), Text.reason(e));
      }
    }
  }

  /** A mistyped name would forbid nothing. A shipped driver need not be installed everywhere. */
  private String known(String word) {
    String name = component(word);
    if (catalog.names().contains(name) || BuiltInRules.INSTANCE.names(name)) {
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

  private static boolean isTrue(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default ->
          throw new IllegalArgumentException(
              "bad value "
                  + ErrorPhrases.quote(text)
                  + " for encryption; valid values: false, true");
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
