package io.weft.site;

import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads the elements that are named after components: settings, and the layers of a stack. */
record ComponentReader(
    ComponentCatalog catalog, VariableExpander variables, ErrorCollector errors) {
  /** Reads one element under {@code <settings>}. */
  Map<String, String> settings(XmlElement element) {
    return find(element)
        .map(found -> values(element, found, ParameterKind.SETTING))
        .orElse(Map.of());
  }

  /** Reads an {@code <assembly>} or the {@code <bootstrap>}, or records why it cannot. */
  Optional<Assembly> stack(XmlElement parent) {
    int before = errors.count();
    List<Descriptor> components = new ArrayList<>();
    List<Assembly.Layer> layers = new ArrayList<>();
    for (XmlElement child : parent.children()) {
      Descriptor component = find(child).orElse(null);
      if (component != null) {
        components.add(component);
        try {
          layers.add(
              new Assembly.Layer(child.name(), values(child, component, ParameterKind.ATTRIBUTE)));
        } catch (IllegalArgumentException e) {
          errors.add(child.line(), Text.reason(e));
        }
      }
    }
    int count = parent.children().size();
    boolean nested = parent.children().stream().anyMatch(child -> !child.children().isEmpty());
    if (count == 0 || count > Assembly.MAX_LAYERS) {
      errors.add(
          parent.line(),
          "%s has %s layers; expected 1 to %s, top first, each an element named after one of: %s"
              .formatted(
                  parent.tag(), count, Assembly.MAX_LAYERS, ErrorPhrases.list(catalog.names())));
    } else if (components.size() == count && !nested) {
      Optional<String> problem =
          parent.name().equals("bootstrap")
              ? StackValidator.bootstrapProblem(components, catalog)
              : Optional.empty();
      problem
          .or(() -> StackValidator.orderProblem(components, catalog))
          .ifPresent(message -> errors.add(parent.line(), message));
    }
    return errors.count() == before ? Optional.of(new Assembly(layers)) : Optional.empty();
  }

  private Optional<Descriptor> find(XmlElement element) {
    element.expectNoChildren(errors);
    Optional<Descriptor> component = catalog.find(element.name());
    if (component.isEmpty()) {
      errors.add(element.line(), StackValidator.unknownComponent(element.name(), catalog));
    }
    return component;
  }

  private Map<String, String> values(XmlElement element, Descriptor component, ParameterKind kind) {
    Map<String, String> values = new HashMap<>();
    for (Map.Entry<String, XmlElement.Value> given : element.attributes().entrySet()) {
      String name = given.getKey();
      int line = given.getValue().line();
      Attribute declared = kind.find(component, name).orElse(null);
      String written = variables.expand(given.getValue()).orElse(null);
      if (declared == null) {
        errors.add(line, kind.unknown(component, name));
      } else if (written != null) {
        String value = normalize(written, declared, kind);
        kind.problem(component, name, value)
            .ifPresentOrElse(message -> errors.add(line, message), () -> values.put(name, value));
      }
    }
    return Map.copyOf(values);
  }

  /** Lower-cases a value that is valid only so, and drops spaces, which the short form lacks. */
  private static String normalize(String written, Attribute declared, ParameterKind kind) {
    String value = kind.isKnown(declared, written) ? written : written.toLowerCase(Locale.ROOT);
    if (!kind.isKnown(declared, value)) {
      return written;
    }
    String compact = value.replace(" ", "");
    return kind == ParameterKind.ATTRIBUTE && declared.accepts(compact) ? compact : value;
  }
}
