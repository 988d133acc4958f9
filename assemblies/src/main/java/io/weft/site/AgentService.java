package io.weft.site;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An element inside the {@code <agent>} of a site file. {@code weft up} gives its values a meaning.
 *
 * @param origin the file and the line
 * @param attributes with their variables expanded
 */
public record AgentService(String origin, Kind kind, Map<String, String> attributes) {
  static final String ELEMENT = "agent";

  private static final List<String> FLAGS = List.of("shared", "overwrite");

  /** The elements. */
  public enum Kind {
    EXPOSE(2, "service", "to", "wait"),
    FORWARD(2, "listen", "to", "wait", "shared"),
    PROXY(1, "listen", "shared"),
    RECEIVE(1, "dir", "overwrite"),
    EXEC(0, "from");

    private final int required;
    private final String names;

    /** The first {@code required} attributes must be given. */
    Kind(int required, String... names) {
      this.required = required;
      this.names = String.join(" ", names);
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns an attribute's value, which is empty if it is not given. */
  public String get(String attribute) {
    return attributes.getOrDefault(attribute, "");
  }

  /** Tells whether an attribute is given as true. */
  public boolean isSet(String flag) {
    return get(flag).equals("true");
  }

  /**
   * Checks the elements and attributes of an {@code <agent>}, but no value. Every command reads the
   * site file, and only the agent needs these values and their variables.
   */
  static void checkStructure(XmlElement agent, ErrorCollector errors) {
    agent.expectAttributes(errors);
    for (XmlElement child : agent.children()) {
      Optional<Kind> kind = kindOf(child);
      if (kind.isEmpty()) {
        List<String> valid = Stream.of(Kind.values()).map(Kind::toString).toList();
        errors.add(
            child.line(),
            "unknown element %s in <agent>%s"
                .formatted(child.tag(), ErrorPhrases.choices(child.name(), valid)));
        continue;
      }
      String[] names = kind.get().names.split(" ", -1);
      child.expectAttributes(errors, names);
      child.expectNoChildren(errors);
      for (String name : List.of(names).subList(0, kind.get().required)) {
        if (!child.attributes().containsKey(name)) {
          errors.add(child.line(), child.tag() + " lacks the attribute " + name);
        }
      }
    }
  }

  static Optional<Kind> kindOf(XmlElement element) {
    return Stream.of(Kind.values()).filter(k -> k.toString().equals(element.name())).findFirst();
  }

  /** Reads the elements of an {@code <agent>} whose structure is valid. */
  static List<AgentService> read(String file, XmlElement agent, VariableExpander variables) {
    List<AgentService> services = new ArrayList<>();
    for (XmlElement child : agent.children()) {
      Map<String, String> attributes = new HashMap<>();
      child
          .attributes()
          .forEach(
              (name, value) ->
                  variables
                      .parse(value, text -> checked(child, name, text))
                      .ifPresent(text -> attributes.put(name, text)));
      services.add(
          new AgentService(
              file + ":" + child.line(), kindOf(child).orElseThrow(), Map.copyOf(attributes)));
    }
    return services;
  }

  private static String checked(XmlElement element, String name, String text) {
    if (text.isEmpty()) {
      throw new IllegalArgumentException(
          "the attribute " + name + " of " + element.tag() + " is empty");
    }
    return FLAGS.contains(name) ? String.valueOf(LimitReader.isTrue(name, text)) : text;
  }
}
