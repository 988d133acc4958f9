package io.weft.site;

import java.util.List;
import java.util.Map;

/** An XML element. Its name and those of its attributes are in lower case, with no prefix. */
record XmlElement(String name, int line, Map<String, Value> attributes, List<XmlElement> children) {
  /** An attribute's value, without the spaces around it. */
  record Value(String text, int line) {}

  String text(String attribute, String otherwise) {
    Value value = attributes.get(attribute);
    return value == null ? otherwise : value.text();
  }

  String tag() {
    return "<" + name + ">";
  }

  /** Reports each attribute that is not one of {@code valid}. */
  void expectAttributes(ErrorCollector errors, String... valid) {
    List<String> names = List.of(valid);
    attributes.forEach(
        (given, value) -> {
          if (!names.contains(given)) {
            errors.add(
                value.line(),
                "unknown attribute %s of %s%s"
                    .formatted(
                        ErrorPhrases.quote(given), tag(), ErrorPhrases.choices(given, names)));
          }
        });
  }

  /** Reports the elements inside one that should have none. */
  void expectNoChildren(ErrorCollector errors) {
    for (XmlElement child : children) {
      errors.add(
          child.line(),
          "%s cannot stand inside %s, which holds no elements; close that first, as in <%s .../>"
              .formatted(child.tag(), tag(), name));
    }
  }
}
